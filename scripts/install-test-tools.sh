#!/usr/bin/env bash
# Installs moto, cfn-lint and boto3 in .cache/test-tools, unless all already run. `npm run test:deploy` looks there.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$PWD/.cache/test-tools
PATH=$prefix/bin:$PATH

installed() { moto_server --help && cfn-lint --version && python3 -c 'import boto3'; } >/dev/null 2>&1
if installed; then exit; fi

if ! command -v micromamba >/dev/null; then
  echo 'moto, cfn-lint or boto3 is missing, and so is micromamba, which would install them.' >&2
  echo 'Install micromamba, or put moto_server (moto 5), cfn-lint and a python3 that has boto3 on the PATH.' >&2
  exit 1
fi

rm -rf "$prefix"
micromamba create -q -y -p "$prefix" --override-channels -c conda-forge python=3.12 moto=5.1 cfn-lint=1 'boto3>=1.29'
# The package's own launcher names a module that cfn-lint 1 does not have.
rm "$prefix/bin/cfn-lint"
cat >"$prefix/bin/cfn-lint" <<'LAUNCHER'
#!/bin/sh
exec "$(dirname "$0")/python" -c 'from cfnlint.runner import main; main()' "$@"
LAUNCHER
chmod +x "$prefix/bin/cfn-lint"
hash -r
installed || { echo "moto, cfn-lint and boto3 were installed in $prefix, but do not run." >&2; exit 1; }
