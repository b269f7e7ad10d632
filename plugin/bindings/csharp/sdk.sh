# shellcheck shell=bash
# Sourced from the repository's root. Puts conda-forge's .NET SDK on the PATH, and keeps all its files in build/csharp.
# shellcheck disable=SC2034 # The scripts that source this use it.
csharp=$PWD/plugin/bindings/csharp
work=$PWD/build/csharp

# from_conda_forge FOLDER ARGUMENT...: installs packages in build/csharp/FOLDER, unless that has been done.
from_conda_forge() {
  [[ ! -e $work/$1/installed ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "C# needs micromamba on the PATH, to install .NET from conda-forge. Debian has no package of either." >&2
    exit 1
  fi
  rm -rf "${work:?}/$1"
  micromamba create --yes --prefix "$work/$1" --override-channels --channel conda-forge "${@:2}" >/dev/null
  touch "$work/$1/installed"
}

# Version 8 holds the reference assemblies of both target frameworks, so nothing has to come from nuget.org.
from_conda_forge sdk dotnet-sdk=8
export DOTNET_ROOT=$work/sdk/lib/dotnet DOTNET_CLI_HOME=$work/home NUGET_PACKAGES=$work/home/packages
export PATH=$DOTNET_ROOT:$PATH
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_LTTNG=0
export DOTNET_GENERATE_ASPNET_CERTIFICATE=0 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
# No build server stays behind.
export MSBUILDDISABLENODEREUSE=1 UseSharedCompilation=false

# This is the user's own configuration to the SDK, so that no project can reach for nuget.org.
mkdir -p "$DOTNET_CLI_HOME/.nuget/NuGet"
echo '<configuration><packageSources><clear /></packageSources></configuration>' >"$DOTNET_CLI_HOME/.nuget/NuGet/NuGet.Config"
