# shellcheck shell=bash disable=SC2154,SC2164 # check.sh sources this, and sets the variables and -e.
# Uses the package's programs.

# The time limit is only there to end a program that has hung.
tensorpass() { timeout 3600 wine "$package/bin/tensorpass.exe" "$@"; }
samples=$package/share/tensorpass/samples
mkdir "$WINEPREFIX/drive_c/$home/modèles"
cd "$WINEPREFIX/drive_c/$home/modèles"
models="C:\\$home\\modèles"

echo "== An asset is the same as on Linux"
cp "$samples/upscaler_x2.onnx" .
tensorpass import "$models\\upscaler_x2.onnx"
cmp upscaler_x2.tpass "$samples/upscaler_x2.tpass"

echo "== A driver that is too old is named as the cause"
if MESA_GL_VERSION_OVERRIDE=3.3 tensorpass bench upscaler_x2.tpass --shape image=1x3x8x8 2>refusal; then false; fi
grep 'Install the graphics driver' refusal

echo "== The examples find their samples"
for example in crowd upscaler; do
  wine "$package/bin/tensorpass-$example.exe" --size 320x180 --frames 3 --screenshot "$models\\$example é.png"
  [[ -s "$example é.png" ]]
done

if [[ -d $shared/models ]]; then
  echo "== A face is found, and shown in the editor"
  cp "$shared/models/blazeface/model.onnx" 'détecteur 检测.onnx'
  cp "$shared/images/astronaut.png" 'photo é.png'
  tensorpass import "$models\\détecteur 检测.onnx" --image input:0=signed,fit=letterbox --tail ssd
  tensorpass run 'détecteur 检测.tpass' --input "$models\\photo é.png" -o "$models\\trouvé\\ici" | tee -a /dev/stderr |
    grep -qF '0.921  class 0  (45, 21) to (68, 44)'
  [[ -s trouvé/ici/output_0.overlay.png ]]
  wine "$package/bin/tensorpass-editor.exe" 'détecteur 检测.tpass' --input 'photo é.png' --size 1360x820 \
    --screenshot shot.png --landmarks landmarks
  grep -q '^first box' landmarks
  cp shot.png "${zip%.zip}-editor.png"

  tensorpass import 'détecteur 检测.onnx' -o crops.tpass --image input:0=signed,fit=letterbox --tail ssd,most=8 \
    --tail crops,scale=1.5,points=0:1
  tensorpass import "$shared/models/face_landmark/model.onnx" -o marks.tpass --image input_1=signed --head batch,name=faces
  wine "$package/bin/tensorpass-faces.exe" crops.tpass --landmarks marks.tpass --input 'photo é.png' --frames 3 |
    grep 'photo é.png: 1'

  echo "== Files on a network share"
  mkdir -p "$WINEPREFIX/dosdevices/unc/nas"
  cp -r --no-preserve=mode "$shared/models/policy_external_data" "$WINEPREFIX/dosdevices/unc/nas/équipe"
  share='\\nas\équipe'
  tensorpass import "$share\\model.onnx" -o "$share\\policy.tpass" --precision float16 --samples "$share"
  tensorpass run "$share\\policy.tpass" --input "$share\\test_data_set_0\\input_0.pb" -o "$share\\out\\put"
  [[ -s $WINEPREFIX/dosdevices/unc/nas/équipe/out/put/output_0.npy ]]
  printf '0.5,0,0,0,0,0,0,0,0,0,0,0,0\r\n' >"$WINEPREFIX/dosdevices/unc/nas/équipe/obs.csv"
  cp "$shared/models/policy_external_data"/{model.onnx,policy.onnx.data} .
  tensorpass import model.onnx --constant "obs=$share\\obs.csv" | grep -F '/nas/équipe/obs.csv'

  echo "== The shared models and suites"
  tensorpass verify "$shared"/{models,tflite-models,onnx-suite,edge-cases,reported-cases} | grep -v '^pass'
else
  echo "There are no models in $shared, so the checks that use them are skipped."
fi

echo "== The tests of the command line and of the editor, on the programs for Windows"
cd "$scratch"
mkdir "tests é 模型"
export TMPDIR="$scratch/tests é 模型" TENSORPASS_PACKAGE=$package TENSORPASS_DISPLAY=$DISPLAY
# The cases that are left out set Linux's limits on the program, or hide EGL from it.
TENSORPASS_TEST_PROGRAM=$here/tensorpass "$build/tests/bin/test_cli" --test-suite-exclude=slow \
  --test-case-exclude='without OpenGL*,a write that fails half way*,running out of memory*,a failed write*'
TENSORPASS_TEST_EDITOR=$here/tensorpass-editor "$build/tests/bin/test_editor" --source-file='*window_test*'
