"""Optional packages."""

from importlib.util import find_spec

from sortal.base.errors import SortalError

_PACKAGES = {
    "report": ("jinja2", "matplotlib"),
    "web": ("fastapi", "uvicorn", "httptools", "prometheus_client"),
    "cluster": ("dask", "distributed", "fsspec"),
    "reader": ("httpx", "feedparser", "protego", "implicit"),
    "embed": ("onnxruntime", "tokenizers", "huggingface_hub", "threadpoolctl"),
}


def has_extra(name: str) -> bool:
    return all(map(find_spec, _PACKAGES[name]))


def require_extra(name: str, purpose: str) -> None:
    if not has_extra(name):
        raise SortalError(
            f"{purpose} needs more packages. In Sortal's folder, run: pip install '.[{name}]'"
        )
