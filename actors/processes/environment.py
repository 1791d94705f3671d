"""What a child process learns of the host's environment."""

import os

_ALLOWED = frozenset(
    {
        "HOME",
        "LOGNAME",
        "PATH",
        "SHELL",
        "TMPDIR",
        "TZ",
        "USER",
        "LANG",
        "LANGUAGE",
        "LC_ALL",
        "LC_COLLATE",
        "LC_CTYPE",
        "LC_MESSAGES",
        # Where certificates are.
        "CURL_CA_BUNDLE",
        "GIT_SSL_CAINFO",
        "NODE_EXTRA_CA_CERTS",
        "REQUESTS_CA_BUNDLE",
        "SSL_CERT_DIR",
        "SSL_CERT_FILE",
        # Where toolchains are.
        "ASDF_DATA_DIR",
        "CARGO_HOME",
        "CONDA_PREFIX",
        "DEVELOPER_DIR",
        "GOPATH",
        "GOROOT",
        "JAVA_HOME",
        "NVM_DIR",
        "PYENV_ROOT",
        "PYENV_VERSION",
        "RBENV_ROOT",
        "RUSTUP_HOME",
        "RUSTUP_TOOLCHAIN",
        "UV_PYTHON_INSTALL_DIR",
        "VIRTUAL_ENV",
    }
)
_PROXIES = frozenset({"all_proxy", "http_proxy", "https_proxy", "no_proxy"})
_OF_THE_DESKTOP = (
    "DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_CURRENT_DESKTOP",
    "XDG_DATA_DIRS", "XDG_RUNTIME_DIR",
)  # fmt: skip


def clean_environment() -> dict[str, str]:
    """Only variables that are known to hold no secret: a key can go by any name."""
    return {
        name: value
        for name, value in os.environ.items()
        # A proxy's address holds a password only before an @.
        if name in _ALLOWED or (name.lower() in _PROXIES and "@" not in value)
    }


def desktop_environment() -> dict[str, str]:
    """For a program that is to reach the Human's own screen."""
    session = {name: os.environ[name] for name in _OF_THE_DESKTOP if name in os.environ}
    return clean_environment() | session
