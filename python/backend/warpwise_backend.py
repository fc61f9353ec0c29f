"""scikit-build-core, with NVIDIA's compiler wheels added to the build where no CUDA toolkit is installed."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import (  # noqa: F401 (hooks that need no compiler)
    build_sdist,
    get_requires_for_build_sdist,
    prepare_metadata_for_build_wheel,
)


def _has_toolkit() -> bool:
    folders = [os.environ.get("PATH", ""), os.environ.get("CUDA_HOME", "") + "/bin", "/usr/local/cuda/bin"]
    return shutil.which("nvcc", path=os.pathsep.join(folders)) is not None


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    lines = [] if _has_toolkit() else Path("scripts/requirements/compiler.txt").read_text().splitlines()
    return build.get_requires_for_build_wheel(config_settings) + [line for line in lines if not line.startswith("#")]


def build_wheel(wheel_directory: str, config_settings: Any = None, metadata_directory: str | None = None) -> str:
    for folder in [] if _has_toolkit() else sys.path:
        wheels = Path(folder, "nvidia", "cu13")
        if (wheels / "bin" / "nvcc").exists():
            # The wheels' nvcc looks for its libraries in lib64, which they do not have.
            for name, value in (("PATH", wheels / "bin"), ("LIBRARY_PATH", wheels / "lib")):
                os.environ[name] = os.pathsep.join(filter(None, [str(value), os.environ.get(name)]))
            break
    return build.build_wheel(wheel_directory, config_settings, metadata_directory)
