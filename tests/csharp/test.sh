#!/usr/bin/env bash
# usage: test.sh BUILD_FOLDER [WINDOWS_BUILD_FOLDER]
# Makes the NuGet package, and runs the tests and the sample from new projects that reference it. With a build for
# Windows, it also runs the tests on Mono, and some of them on Windows' .NET under Wine.
set -euo pipefail
build=$(realpath -e "$1")
windows=${2:+$(realpath -e "$2")}
cd "$(dirname "$(readlink -f "$0")")/../.."
root=$PWD
source plugin/bindings/csharp/sdk.sh
shared=$(sed -n 's/^TENSORPASS_SHARED_DIR:PATH=//p' "$build/CMakeCache.txt")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'echo "Failed at line $LINENO: $BASH_COMMAND" >&2' ERR
cd "$scratch"
# NuGet would otherwise use an earlier package of the same version.
export NUGET_PACKAGES=$scratch/restored

echo "== The package"
"$csharp/pack.sh" feed "$build" ${windows:+"$windows"}
dotnet nuget add source "$scratch/feed" >/dev/null
cp "$csharp/Directory.Build.props" .
export ArtifactsPath=$scratch/artifacts

data='données 模型'
mkdir "$data"
cp "$root"/tests/abi/{assets/*.tpass,surface.def} "$data"
import() { "$build/bin/tensorpass" import "$1" -o "$data/$2.tpass" "${@:3}" >/dev/null; }
import "$root/assets/crowd_policy.onnx" crowd
if [[ -d $shared/models ]]; then
  cp -r "$shared/models/mlagents_3dball" "$shared/decoders/llama_dynamo/greedy.json" "$data"
  import "$shared/models/mlagents_3dball/model.onnx" 3dball
  import "$shared/decoders/llama_dynamo/model.onnx" llama --tail generate
fi

# new_project TEMPLATE NAME FRAMEWORK: builds the tests as a user's project would be built, into the folder NAME/out.
new_project() {
  dotnet new "$1" --name "$2" --framework "$3" --no-restore >/dev/null
  dotnet add "$2" package Tensorpass --no-restore --version '1.*' >/dev/null
  rm "$2"/*.cs
  cp "$root"/tests/csharp/*.cs "$2"
  dotnet build "$2" --verbosity quiet --output "$2/out" -p:OutputType=Exe -p:CopyLocalLockFileAssemblies=true
}

echo "== A new project"
new_project console Game net8.0
dotnet Game/out/Game.dll "$data"

echo "== The sample"
cp -r "$csharp/Balance" .
dotnet build Balance --verbosity quiet --output Balance/out
if dotnet Balance/out/Balance.dll "$data/crowd.tpass" 2>refusal; then false; fi
grep obs_0 refusal
if [[ -d $shared/models ]]; then
  dotnet Balance/out/Balance.dll "$data/3dball.tpass" | tee played
  grep -qx 'Balls dropped with the policy: 0' played
  grep -qxE 'Balls dropped without it: [0-9]{2,}' played
fi
[[ $windows ]] || exit 0

echo "== Mono, with the native libraries beside the assembly, as in Unity"
from_conda_forge mono mono=6.12
new_project classlib OnMono netstandard2.1
cp restored/tensorpass/*/runtimes/linux-x64/native/* OnMono/out
LC_ALL=C.UTF-8 "$work/mono/bin/mono" OnMono/out/OnMono.dll "$data"

echo "== The same build of the project, on Windows' .NET under Wine"
from_conda_forge windows --platform win-64 --no-deps dotnet-runtime=8
export LC_ALL=C.UTF-8 WINEPREFIX=$scratch/wine WINEDEBUG=-all WINEDLLOVERRIDES='mshtml='
# Wine 8 crashes any .NET 8 program at its second exception, so these are the tests that throw none.
tests=(StructsAreLaidOutAsInC AnInstanceKeepsItsContextAliveAndIsCollected OneInstanceFeedsAnotherOnTheGpu
  APolicyPreparesInTheBackgroundAndKeepsToABudget ASteadyFrameMakesNoGarbage)
[[ ! -d $shared/models ]] || tests+=(TheMlAgentsPolicyGivesTheReferenceActions AChatEndsInOneOfItsChoices)
# Wine's server must not outlive the display.
# shellcheck disable=SC2016 # The inner shell expands these.
xvfb-run -a bash -c 'timeout 600 wine "$@"; status=$?; wineserver -k; wineserver -w; exit $status' - \
  "$work/windows/dotnet/dotnet.exe" Game/out/Game.dll "$data" "${tests[@]}"
