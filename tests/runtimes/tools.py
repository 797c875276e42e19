"""Running exported code under real Node, .NET and Godot."""

import os
import re
import shutil
import struct
import subprocess
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import undertile as ut

HERE = Path(__file__).parent
LANGUAGES = "gdscript", "csharp", "js"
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


def run(folder, *command, **variables):
    need(command[0])
    environment = os.environ | DOTNET | variables
    result = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", env=environment, timeout=600)
    printed = result.stdout + result.stderr
    assert result.returncode == 0 and "SCRIPT ERROR" not in printed, printed[:5000]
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


def run_godot(folder, script, *cases):
    """Run a script of this folder under Godot 3, with the scripts' numbers exact: see harness.gd."""

    def encoded(number):
        return "\t#" + b64encode(struct.pack("d", float(number[1]))).decode()

    def decoded(numbers):
        found = ",".join(map(repr, np.frombuffer(b64decode(numbers[2])).tolist()))
        return f"[{found}]" if numbers[1] else found

    for name in cases:
        rewrite(folder / f"{name}.script", r"[\t,](-?\d[\d.e+-]*|NaN)(?=[\t,\n]|$)", encoded)
    for file in ("harness.gd", script):
        shutil.copy(HERE / file, folder)
    (folder / "project.godot").touch()
    run(folder, "godot3-server", "--quit", "-s", script, CASES=" ".join(cases), HOME=str(folder))
    for name in cases:
        rewrite(folder / f"{name}.answers", r'("?)doubles\(([\w+/=]+)\)\1', decoded)


def rewrite(file, pattern, change):
    file.write_text(re.sub(pattern, change, file.read_text(encoding="utf-8")), encoding="utf-8")


def replays(tmp_path_factory, program, cases):
    """Export each case's model, and have `program` answer its script. Gives each language's folder, as a future."""
    with ThreadPoolExecutor() as pool:
        futures = {}
        for language in LANGUAGES:
            folder = tmp_path_factory.mktemp(language)
            for name, case in cases.items():
                ut.export(case.model, folder / "runtime" if language == "csharp" else folder, to=language, name=name)
                (folder / f"{name}.script").write_text("\n".join(case.script), encoding="utf-8")
            futures[language] = pool.submit(replay, folder, language, program, list(cases))
    return futures


def replay(folder, language, program, names):
    if language == "js":
        # On a busy machine, code that is optimised in the background may not be ready when allocations are measured.
        run(
            folder,
            "node",
            "--no-concurrent-recompilation",
            "--no-concurrent-osr",
            shutil.copy(HERE / f"{program}.mjs", folder),
            *names,
        )
    elif language == "csharp":
        run_csharp(folder, folder / "runtime", (HERE / f"{program.title()}.cs").read_text(), *names)
    else:
        run_godot(folder, f"{program}.gd", *names)
    return folder
