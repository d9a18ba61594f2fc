"""Triton's LLVM with llc's manners: IR on standard input, MIR or assembly on standard output.

    python triton.py --version
    python triton.py PROCESSOR fusion|no-fusion [LLVM FLAG]...
    python triton.py --serve

Triton holds two builds of LLVM. The code generator makes the assembly that runs, but cannot stop at a
pass, so MIR comes from the core. A Triton without a separate code generator uses the core for both.
"""

import sys

# A `triton.py` or a `random.py` in the user's working folder is not the module of that name.
sys.path = [entry for entry in sys.path if entry]

import ctypes
import importlib
import json
import os
import tempfile
from types import ModuleType
from typing import IO


def load_core() -> ModuleType:
    return importlib.import_module("triton._C.libtriton")


def load_backend() -> ModuleType:
    return importlib.import_module("triton.backends.amd.compiler")


def has_code_generator() -> bool:
    return hasattr(load_backend(), "compile_amdgpu")


def set_core_flags(core: ModuleType, flags: list[str]) -> None:
    """Triton's own way to set flags takes no values, so this calls LLVM's parser."""
    words = [b"triton", *(flag.encode() for flag in flags)]
    parse = ctypes.CDLL(core.__file__).LLVMParseCommandLineOptions
    parse(len(words), (ctypes.c_char_p * len(words))(*words), b"")


def compile_with_core(core: ModuleType, ir: str, processor: str, fusion: bool, flags: list[str]) -> str:
    set_core_flags(core, flags)
    core.llvm.init_targets()
    if hasattr(core.amd, "get_target_triple"):
        triple = core.amd.get_target_triple(processor)
    else:
        triple = core.amd.TARGET_TRIPLE
    # As Triton compiled RDNA 3 while it had only the core.
    features = "-real-true16" if processor.startswith("gfx11") and not has_code_generator() else ""
    arguments: list[object] = [ir, triple, processor, features, [], fusion, False]
    # From 3.8 on it takes `canonicalize_gep` too, though 3.8 does not name its parameters.
    if core.llvm.translate_to_asm.__doc__.partition(") ->")[0].count(": ") > len(arguments):
        arguments.append(False)
    return str(core.llvm.translate_to_asm(*arguments))


def compile_with_code_generator(backend: ModuleType, ir: str, processor: str, fusion: bool, flags: list[str]) -> str:
    switches = []
    for flag in flags:
        name, _, value = flag.lstrip("-").partition("=")
        if value not in ("", "1", "true"):
            # It would be ignored in silence.
            sys.exit(f"error: Triton's code generator can only switch flags on, so it cannot take {flag}")
        switches.append(name)
    assembly = backend.compile_amdgpu(
        ir,
        backend.get_amd_codegen_target_triple(processor),
        processor,
        "",
        flags=backend.get_llvm_flags(processor) + switches,
        enable_fp_fusion=fusion,
        disable_optimization=False,
        canonicalize_gep=False,
        disabled_passes="",
        dump_ir=False,
        enable_timing=False,
    )
    return str(assembly)


def run(arguments: list[str], given: bytes) -> None:
    if arguments == ["--version"]:
        print("Triton version", importlib.import_module("triton").__version__, flush=True)
        set_core_flags(load_core(), arguments)
        return
    processor, fusion, *flags = arguments
    if any(flag.startswith("-stop-") for flag in flags) or not has_code_generator():
        output = compile_with_core(load_core(), given.decode(), processor, fusion == "fusion", flags)
    else:
        output = compile_with_code_generator(load_backend(), given.decode(), processor, fusion == "fusion", flags)
    sys.stdout.buffer.write(output.encode())
    sys.stdout.flush()


def run_forked(arguments: list[str], given: bytes) -> dict[str, object]:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        child = os.fork()
        if child == 0:
            os.dup2(output.fileno(), sys.stdout.fileno())
            os.dup2(messages.fileno(), sys.stderr.fileno())
            run(arguments, given)
            # Python's own way out would first free all that Triton has imported.
            os._exit(0)
        _, status = os.waitpid(child, 0)
        return {"status": status, "output": text_of(output), "messages": text_of(messages)}


def text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def serve() -> None:
    """Answers each request with a line of JSON. A request is such a line, and as many bytes of input as that says."""
    # Whatever an import prints must not be taken for an answer.
    with os.fdopen(os.dup(sys.stdout.fileno()), "w") as answers:
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        load_core().llvm.init_targets()
        if has_code_generator():
            # This loads its library.
            load_backend().get_amd_codegen_revision()
        sys.stdout.flush()
        print("ready", file=answers, flush=True)
        for line in sys.stdin.buffer:
            request = json.loads(line)
            answer = run_forked(request["arguments"], sys.stdin.buffer.read(request["input_bytes"]))
            print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    try:
        if sys.argv[1:] == ["--serve"]:
            serve()
        else:
            run(sys.argv[1:], sys.stdin.buffer.read())
    except (ImportError, RuntimeError) as error:
        sys.exit(f"error: {error}")
