#!/usr/bin/env python3
"""Times each public model as ONNX Runtime's extended optimiser saves it, beside the model as it was.

It needs the set-up that speed.py describes, and the cases that `./run test formats --only optimised` writes.
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from costs import row, table
from plugin import ROOT, SHARED, Plugin
from sizes import ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", help="only these models")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()
    plugin, ratios = Plugin(arguments.build), []
    print(plugin.device)
    table("Model", "Passes before", "Passes after", "Time after / before")
    for case in sorted((arguments.build / "formats/optimised").iterdir()):
        if arguments.names and case.name not in arguments.names:
            continue
        graph = onnx.load(case / "model.onnx", load_external_data=False).graph
        names = [each.name for each in graph.input if all(each.name != other.name for other in graph.initializer)]
        files = (case / f"test_data_set_0/input_{index}.pb" for index in range(len(names)))
        inputs = {
            name: onnx.numpy_helper.to_array(onnx.load_tensor(file)) for name, file in zip(names, files, strict=True)
        }
        with tempfile.TemporaryDirectory() as folder:
            sources = SHARED / "models" / case.name, case
            both = [plugin.load(source / "model.onnx", Path(folder) / f"{i}.tpass") for i, source in enumerate(sources)]
            before, after = (partial(instance.run, inputs, [graph.output[0].name]) for instance in both)
            for run in before, after, before, after:
                run()
            ratios.append(ratio(after, before, arguments.rounds))
            row(case.name, *(len(instance.plan()["passes"]) for instance in both), ratios[-1])
    row("Geometric mean", "", "", float(np.exp(np.mean(np.log(ratios)))))


if __name__ == "__main__":
    main()
