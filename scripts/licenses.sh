#!/bin/sh
# Copies the licences and notices of all that a program links, with the present GOOS and GOARCH, into a folder:
#   scripts/licenses.sh ./cmd/loam FOLDER
# Those are the ones beside each linked package, and in the folders above it as far as its module's top.
set -eu
program=$1 out=$2

# One line for each package: the module's name and version, the module's folder, and the package's folder.
packages=$(go list -deps -f '{{if .Standard}}go@'"$(go env GOVERSION)|$(go env GOROOT)"'|{{.Dir}}
{{else if not .Module.Main}}{{.Module.Path}}@{{.Module.Version}}|{{.Module.Dir}}|{{.Dir}}{{end}}' "$program")
folders=$(echo "$packages" | awk -F'|' -v OFS='|' 'NF { do print; while ($3 != $2 && sub("/[^/]*$", "", $3)) }' | sort -u)

echo "$folders" | while IFS='|' read -r module top dir; do
  licensed=false to=$out/$module${dir#"$top"}
  for file in "$dir"/*; do
    [ -f "$file" ] || continue
    case ${file##*/} in
    *.go) continue ;;
    LICEN[CS]E* | [Ll]icen[cs]e* | UNLICENSE* | COPYING*) licensed=true ;;
    NOTICE* | [Nn]otice* | PATENTS* | COPYRIGHT* | THIRD[-_]PARTY*) ;;
    *) continue ;;
    esac
    mkdir -p "$to"
    install -m 644 "$file" "$to/"
  done
  if [ "$dir" = "$top" ] && ! $licensed; then
    echo "$module has no licence file in $top, so it cannot be shipped. Use a version that has one, or do without it." >&2
    exit 1
  fi
done
