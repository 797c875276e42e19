"""Running exported code under real Node and real .NET."""

import os
import shutil
import subprocess

import pytest

RUNTIME_PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<TargetFramework>netstandard2.1</TargetFramework><LangVersion>8</LangVersion>
<TreatWarningsAsErrors>true</TreatWarningsAsErrors><CheckForOverflowUnderflow>true</CheckForOverflowUnderflow>
</PropertyGroup></Project>"""
GAME_PROJECT = """<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>
<OutputType>Exe</OutputType><TargetFramework>net8.0</TargetFramework><UseAppHost>false</UseAppHost>
</PropertyGroup><ItemGroup><ProjectReference Include="{runtime}" /></ItemGroup></Project>"""
NO_PACKAGES = "<configuration><packageSources><clear /></packageSources></configuration>"
DOTNET = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}


def need(program):
    """CI sets UNDERTILE_ALL_TOOLS, so that a broken install cannot pass as a skip."""
    if not shutil.which(program):
        (pytest.fail if os.environ.get("UNDERTILE_ALL_TOOLS") else pytest.skip)(f"{program} is not installed")


def run(folder, *command):
    need(command[0])
    result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", env=os.environ | DOTNET)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_csharp(folder, runtime, source, *arguments):
    """Build the exported folder `runtime` for netstandard2.1, and run a program on it in `folder`."""
    (folder / "nuget.config").write_text(NO_PACKAGES)
    (runtime / "Runtime.csproj").write_text(RUNTIME_PROJECT)
    (game := folder / "program").mkdir()
    (game / "Game.csproj").write_text(GAME_PROJECT.format(runtime=runtime / "Runtime.csproj"))
    (game / "Game.cs").write_text(source, encoding="utf-8")
    run(folder, "dotnet", "build", game, "-c", "Release", "-o", game / "out", "--disable-build-servers", "-m:1")
    return run(folder, "dotnet", game / "out" / "Game.dll", *arguments)
