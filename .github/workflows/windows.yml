# Builds the Windows installer, installs it and runs its self-test. This has not been run yet: see
# docs/installation.md.
name: Windows installer

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  installer:
    runs-on: windows-2022
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { edition: glycast, extras: bundle, option: "" }
          - { edition: glycast-neural, extras: "bundle,neural", option: --neural }
    steps:
      - name: Keep line endings, which the models' checksums cover
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install the libraries
        run: python -m pip install -e ".[${{ matrix.extras }}]"
      - name: Make the bundle
        run: python -m build.bundle ${{ matrix.option }}
      - name: Make the installer
        run: |
          $version = python -c "import engine; print(engine.VERSION)"
          & "${env:ProgramFiles(x86)}\Inno Setup 6\ISCC.exe" "/DVersion=$version" "/DEdition=${{ matrix.edition }}" build\bundle\glycast.iss
      - name: Install it, and run its self-test with no Python on the path
        run: |
          $folder = "$env:RUNNER_TEMP\Clinic programs\Glycast"
          $setup = Start-Process (Get-Item dist\*-setup.exe).FullName -Wait -PassThru `
            -ArgumentList "/VERYSILENT", "/SUPPRESSMSGBOXES", "/CURRENTUSER", "/DIR=`"$folder`""
          if ($setup.ExitCode) { exit $setup.ExitCode }
          Set-Location $env:RUNNER_TEMP
          $env:PATH = "$env:SystemRoot\System32"
          & "$folder\glycast.exe" self-test
          if ($LASTEXITCODE) { exit $LASTEXITCODE }
          $windowed = Start-Process "$folder\glycast-window.exe" -Wait -PassThru -ArgumentList "self-test", "window", "recalibrate"
          exit $windowed.ExitCode
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.edition }}-windows
          path: |
            dist/*-setup.exe
            dist/*.zip
          if-no-files-found: error
          compression-level: 0
