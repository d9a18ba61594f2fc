"""Triton's LLVM with llc's manners: IR on standard input, MIR or assembly on standard output.

    python triton.py --version
    python triton.py PROCESSOR fusion|no-fusion [LLVM FLAG]...

Triton holds two builds of LLVM. The code generator makes the assembly that runs, but cannot stop at a
pass, so MIR comes from the core. A Triton without a separate code generator uses the core for both.
"""

import ctypes
import importlib
import sys
from types import ModuleType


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
    arguments: list[object] = [ir, triple, processor, "", [], fusion, False]
    if "canonicalize_gep" in core.llvm.translate_to_asm.__doc__:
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


def main(arguments: list[str]) -> None:
    # A `triton.py` in the user's working folder is not Triton.
    sys.path = [entry for entry in sys.path if entry]
    core = importlib.import_module("triton._C.libtriton")
    if arguments == ["--version"]:
        print("Triton version", importlib.import_module("triton").__version__, flush=True)
        set_core_flags(core, arguments)
        return
    processor, fusion, *flags = arguments
    ir = sys.stdin.buffer.read().decode()
    backend = importlib.import_module("triton.backends.amd.compiler")
    if any(flag.startswith("-stop-") for flag in flags) or not hasattr(backend, "compile_amdgpu"):
        output = compile_with_core(core, ir, processor, fusion == "fusion", flags)
    else:
        output = compile_with_code_generator(backend, ir, processor, fusion == "fusion", flags)
    sys.stdout.buffer.write(output.encode())


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (ImportError, RuntimeError) as error:
        sys.exit(f"error: {error}")
