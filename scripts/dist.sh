#!/bin/sh
# Builds an archive for each platform, or for those that are named (linux_amd64), and their checksums. Windows's need zip.
set -eu
cd "$(dirname "$0")/.."
version=$(sed -n 's/^[[:space:]]*Loam = "\(.*\)"$/\1/p' internal/version/version.go)
[ $# -gt 0 ] || set -- linux_amd64 linux_arm64 darwin_amd64 darwin_arm64 windows_amd64 windows_arm64
umask 022

rm -rf dist
for platform; do
  name=loam_${version}_$platform
  export CGO_ENABLED=0 GOOS="${platform%_*}" GOARCH="${platform#*_}"
  scripts/licenses.sh ./cmd/loam "dist/$name/licenses"
  go build -trimpath -ldflags='-s -w' -o "dist/$name/" ./cmd/loam
  mkdir -p "dist/$name/examples/hello"
  cp examples/hello/main.tf "dist/$name/examples/hello/" # not the folder, in which a run leaves its state
  cp LICENSE "dist/$name/"
  cp scripts/dist-readme.txt "dist/$name/README.txt"
  case $GOOS in
  windows) (cd dist && zip -qrX "$name.zip" "$name") ;;
  *) tar -czf "dist/$name.tar.gz" -C dist "$name" ;;
  esac
  rm -r "dist/$name"
done

cd dist
sum=$(command -v sha256sum || echo 'shasum -a 256')
sums=$($sum loam_*)
echo "$sums" >"loam_${version}_SHA256SUMS"
