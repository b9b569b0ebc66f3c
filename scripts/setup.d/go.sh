# shellcheck shell=bash
# Pulumi from source, where its release cannot be downloaded.

# go_build PATH@VERSION FOLDER
# Builds a program of Pulumi's repository. Its modules have replace directives, which `go install` refuses.
go_build() (
  local repository=github.com/pulumi/pulumi module
  module=$(mktemp -d)
  trap 'rm -rf "$module"' EXIT
  cd "$module" || exit
  # The compiler spends much of its time collecting garbage, and on debugging data that the linker then drops.
  export GOGC=400 CGO_ENABLED=0
  go mod init build
  go get -tool "$repository/$1"
  go build -o "$2/" -gcflags all=-dwarf=false \
    -ldflags "-s -w -X $repository/sdk/v3/go/common/version.Version=${1#*@}" "$repository/${1%@*}"
)
