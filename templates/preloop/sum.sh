# shellcheck shell=sh

# One checksum for all that is installed in a folder. Python adds bytecode as it runs.
sum_packages() (
  cd "$1" && find . -type f ! -name '*.pyc' ! -path ./installed -exec cksum {} + | LC_ALL=C sort | cksum
)
