# shellcheck shell=sh
# Builds a model's server in its own folder, anew each time.
: "${folder:?}"

# install_llama_cpp URL_OR_PATH SHA256: the archive stays, so that a repair needs no network.
install_llama_cpp() {
  archive=$folder/llama.tar.gz
  keep_if_sound "$archive" "$2"
  [ -f "$archive" ] || download_resuming "$1" "$archive" "$2" llama.cpp
  rm -rf "${folder:?}/bin"
  mkdir "$folder/bin"
  tar -xzf "$archive" -C "$folder/bin" --strip-components=1 || fail "llama.cpp could not be unpacked as a .tar.gz"
  [ -f "$folder/bin/llama-server" ] || fail "the archive has no llama-server in its top folder"
  "$folder/bin/llama-server" --version >&2 ||
    fail "llama-server does not run here: check that the archive is for this platform, and install any library named above"
}

# Takes $folder/requirements.txt.
install_mlx() {
  set_up_tools
  follow_package_mirror
  rm -rf "$folder/venv"
  set -- --quiet --require-hashes --requirement "$folder/requirements.txt"
  if command -v uv >/dev/null; then
    python=$(python_on_path) || export UV_PYTHON_PREFERENCE=only-managed
    uv venv --quiet --no-project --python "${python:->=3.11,<3.14}" "$folder/venv" ||
      retry_later "uv found no Python from 3.11 to 3.13"
    # A file that is linked to uv's cache would change whenever another install uses it.
    uv pip install --python "$folder/venv/bin/python" --link-mode copy "$@" || retry_later "uv could not install MLX"
  else
    python=$(python_on_path) || fail "MLX needs uv or a Python from 3.11 to 3.13, and this Mac has neither"
    "$python" -m venv "$folder/venv"
    "$folder/venv/bin/python" -m pip install --disable-pip-version-check "$@" || retry_later "pip could not install MLX"
  fi
  [ -f "$folder/venv/bin/mlx_lm.server" ] || fail "the requirements do not include mlx-lm"
}
