#!/usr/bin/env bash
# Checks the layout of the C# code. The analysers run in every build, where their warnings are errors.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/../../.."
source plugin/bindings/csharp/sdk.sh
for folder in "$csharp" tests/csharp; do
  dotnet format whitespace --folder "$folder" --verify-no-changes
done
