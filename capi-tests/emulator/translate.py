"""Turns nvcc's PTX into C++ for the emulator's fibers: translate.py < all.ptx > module.cpp

Each instruction becomes one statement, over the helpers of ptx.h. An unknown one is an error.
"""

import re
import sys

TYPES = {"pred": "bool", "f32": "float", "f64": "double"}
TYPES |= {f"{k}{n}": f"{'u' * (k != 's')}int{n}_t" for k in "bsu" for n in (8, 16, 32, 64)}
SPECIAL = {"%tid": "threadIdx", "%ntid": "blockDim", "%ctaid": "blockIdx", "%nctaid": "gridDim"}

#: Instructions whose operands all have their type, by name and modifiers.
PLAIN = {
    "mov|cvta.global|cvta.local|cvta.to.local": "{0}",
    "cvta.to.global": "emulator::rebased({0})",
    "add|add.rn": "{0} + {1}",
    "sub|sub.rn": "{0} - {1}",
    "mul|mul.rn|mul.lo": "{0} * {1}",
    "mad.lo": "{0} * {1} + {2}",
    "mul.hi": "high({0}, {1})",
    "fma.rn": "std::fma({0}, {1}, {2})",
    "fma.rm": "fma_down({0}, {1}, {2})",
    "add.rz": "add_towards_zero({0}, {1})",
    "div.rn": "{0} / {1}",
    "div": "({1} ? {0} / {1} : -1)",
    "rem": "({1} ? {0} % {1} : -1)",
    "rcp.rn": "1 / {0}",
    "sqrt.rn": "std::sqrt({0})",
    "ex2.approx.ftz": "approximate(std::exp2(double({0})), 2)",
    "rcp.approx.ftz": "approximate_inverse({0})",
    "neg": "-{0}",
    "abs": "std::abs({0})",
    "min": "least({0}, {1})",
    "max": "greatest({0}, {1})",
    "copysign": "std::copysign({1}, {0})",
    "and": "{0} & {1}",
    "or": "{0} | {1}",
    "xor": "{0} ^ {1}",
    "not": "invert({0})",
    "clz": "leading_zeros({0})",
    "shl": "shift_left({0}, {1})",
    "shr": "shift_right({0}, {1})",
    "bfe": "extract_bits({0}, {1}, {2})",
    "bfi": "insert_bits({0}, {1}, {2}, {3})",
    "prmt": "permute_bytes({0}, {1}, {2})",
    "selp": "({2} ? {0} : {1})",
    "add.cc": "carry.set(uint64_t({0}) + {1})",
    "addc.cc": "carry.set(uint64_t({0}) + {1} + carry.bit)",
    "addc": "{0} + {1} + carry.bit",
    "sub.cc": "carry.set(uint64_t({0}) - {1})",
    "subc.cc": "carry.set(uint64_t({0}) - {1} - carry.bit)",
    "subc": "{0} - {1} - carry.bit",
    "mad.lo.cc": "carry.set(uint64_t({0} * {1}) + {2})",
    "madc.lo.cc": "carry.set(uint64_t({0} * {1}) + {2} + carry.bit)",
    "madc.hi.cc": "carry.set(uint64_t(high({0}, {1})) + {2} + carry.bit)",
    "madc.hi": "high({0}, {1}) + {2} + carry.bit",
}
FORMS = {name: form for names, form in PLAIN.items() for name in names.split("|")}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
ROUNDINGS = {"rni": "std::rint", "rzi": "std::trunc", "rmi": "std::floor", "sat": "saturate"}
ATOMICS = {"add": "fetch_add", "exch": "std::exchange", "cas": "compare_and_swap"}
ATOMICS |= {"inc": "count_up_to"}

registers: dict[str, str] = {}
shared: dict[str, int] = {}
shared_bytes = 0


def named(name: str) -> str:
    return re.sub(r"[%$]", "_", name)


def converted(value: str, given: str, wanted: str) -> str:
    if given == wanted:
        return value
    return (
        f"pun<{wanted}>({value})" if {given, wanted} & {"float", "double"} else f"{wanted}({value})"
    )


def read(operand: str, kind: str) -> str:
    wanted = TYPES[kind]
    if operand in registers:
        return converted(named(operand), registers[operand], wanted)
    if operand[0] == "{":
        low, high = (read(half, "b32") for half in listed(operand))
        return converted(f"(uint64_t({high}) << 32 | {low})", "uint64_t", wanted)
    if operand[:2] in ("0f", "0d"):
        bits = "uint32_t" if operand[1] == "f" else "uint64_t"
        return converted(f"{bits}(0x{operand[2:]}ULL)", bits, wanted)
    if operand[0] == "%":
        vector, axis = operand.split(".")
        return f"{SPECIAL[vector]}.{axis}"
    if operand[0] in "-0123456789":
        return f"{wanted}({operand.removesuffix('U')}ULL)"
    return f"{wanted}({shared[operand] if operand in shared else f'uintptr_t({named(operand)})'})"


def write(operand: str, kind: str, value: str) -> str:
    if operand[0] == "{":
        halves = zip(listed(operand), (value, f"{value} >> 32"), strict=True)
        return " ".join(write(half, "b32", bits) for half, bits in halves)
    result = converted(f"{TYPES[kind]}({value})", TYPES[kind], registers[operand])
    return f"{named(operand)} = {result};"


def listed(operands: str) -> list[str]:
    return re.findall(r"[^\s,{}()]+", operands)


def cells(address: str, modifiers: list[str], kind: str, count: int) -> str:
    base, _, offset = address.strip("[]").partition("+")
    at = f"{read(base, 'u64')} + {offset or 0}"
    if "shared" in modifiers:
        at = f"uintptr_t(shared) + uint32_t({at})"
    elif not {"global", "local", "param"} & set(modifiers):
        at = f"emulator::rebased({at})"
    return f"aligned<{TYPES[kind]}, {count}>({at})"


def access(name: str, modifiers: list[str], kind: str, operands: list[str]) -> str:
    if set(modifiers) - {"global", "local", "param", "shared", "nc", "wb", "v2", "v4"}:
        raise KeyError(modifiers)
    address, values = operands if name == "st" else operands[::-1]
    steps = (
        write(value, kind, f"at[{k}]") if name == "ld" else f"at[{k}] = {read(value, kind)};"
        for k, value in enumerate(listed(values))
    )
    return f"auto *at = {cells(address, modifiers, kind, len(listed(values)))}; {' '.join(steps)}"


def compare(test: str, kind: str, a: str, b: str) -> str:
    unordered = f"std::isunordered({a}, {b})"
    if test in ("nan", "num"):
        return unordered if test == "nan" else f"!{unordered}"
    if test == "ne" and kind[0] == "f":
        return f"std::islessgreater({a}, {b})"
    return f"{a} {COMPARISONS[test.removesuffix('u')]} {b}" + f" || {unordered}" * test.endswith(
        "u"
    )


def convert(modifiers: list[str], source: str, to: str, operand: str) -> str:
    *rounding, kind = modifiers
    value = read(operand, source)
    if rounding not in ([], ["rn"]):
        value = f"{ROUNDINGS['.'.join(rounding)]}({value})"
    is_to_integer = source[0] == "f" and kind[0] != "f"
    return write(to, kind, f"clamp_to<{TYPES[kind]}>({value})" if is_to_integer else value)


def instruction(opcode: str, text: str) -> str:
    operands = re.findall(r"\{[^}]*\}|\([^)]*\)|[^\s,]+", text)
    match opcode.split("."):
        case ["ret"]:
            return "return;"
        case ["bra"] | ["bra", "uni"]:
            return f"goto {named(text)};"
        case ["membar", "gl"]:
            return ""
        case ["bar", "sync"] if text == "0":
            return "__syncthreads();"
        case ["call", "uni"]:
            return f"{operands[1]}({', '.join(listed(operands[0] + ',' + operands[2]))});"
        case ["shfl", "sync", "bfly", "b32"]:
            value, distance, _, mask = (read(operand, "b32") for operand in operands[1:])
            return write(
                operands[0].split("|")[0], "b32", f"__shfl_xor_sync({mask}, {value}, {distance})"
            )
        case ["ld" | "st" as name, *modifiers, kind]:
            return access(name, modifiers, kind, operands)
        case ["atom", *space, operation, kind]:
            values = ", ".join(read(operand, kind) for operand in operands[2:])
            return write(
                operands[0],
                kind,
                f"{ATOMICS[operation]}(*{cells(operands[1], space, kind, 1)}, {values})",
            )
        case ["setp", test, kind] if len(operands) == 3:
            return write(
                operands[0], "pred", compare(test, kind, *(read(x, kind) for x in operands[1:]))
            )
        case ["cvt", *modifiers, source]:
            return convert(modifiers, source, *operands)
        case ["mul" | "mad", "wide", kind]:
            wide = f"{kind[0]}{2 * int(kind[1:])}"
            a, b = (f"{TYPES[wide]}({read(operand, kind)})" for operand in operands[1:3])
            return write(
                operands[0],
                wide,
                " + ".join([f"{a} * {b}", *(read(x, wide) for x in operands[3:])]),
            )
    form, kind = opcode.rsplit(".", 1)
    inputs = [read(x, "pred" if registers.get(x) == "bool" else kind) for x in operands[1:]]
    return write(operands[0], kind, FORMS[form].format(*inputs))


def sized(declaration: str) -> tuple[str, int]:
    """The name and the bytes of a variable or a parameter."""
    bits, name, count = re.findall(r"\.[bsuf](\d+)\s+([\w$]+)(?:\[(\d+)\])?", declaration)[0]
    return name, int(bits) // 8 * int(count or 1)


def statement(text: str) -> str:
    global shared_bytes
    guard, opcode, rest = re.findall(r"(?:@(\S+)\s+)?(\S+)\s*(.*)", text, re.DOTALL)[0]
    if opcode == ".pragma":
        return ""
    if opcode == ".reg":
        kind, names = rest[1:].split(None, 1)
        if numbered := re.fullmatch(r"(\S+)<(\d+)>", names):
            names = ",".join(f"{numbered[1]}{k}" for k in range(int(numbered[2])))
        registers.update(dict.fromkeys(listed(names), TYPES[kind]))
        return f"{TYPES[kind]} {named(names)};"
    if opcode == ".shared":
        name, size = sized(rest)
        shared[name] = shared_bytes
        shared_bytes += -(-size // 16) * 16
        return ""
    if opcode in (".global", ".local", ".param"):
        name, size = sized(rest)
        return f"alignas(16) unsigned char {named(name)}[{size}]{''.join(rest.partition('=')[1:])};"
    try:
        code = f"{{ {instruction(opcode, rest)} }}"
    except (KeyError, ValueError):
        sys.exit(f"the translator does not know: {text}")
    return f"if ({named(guard)}) {code}" if guard else code


def function(header: str) -> str:
    """Each parameter is a pointer to its bytes. A kernel is registered with their sizes."""
    name = re.findall(
        r"(\w+)\s*\(", header.split(")", 1)[1] if header.startswith(".func") else header
    )[0]
    parameters = dict(map(sized, re.findall(r"\.param[^,)]*", header)))
    declared = f"static void {name}({', '.join(f'unsigned char *{p}' for p in parameters)})"
    if ".entry" not in header:
        return declared
    threads, sizes = (
        re.findall(r"\.maxntid (\d+)", header)[0],
        ", ".join(map(str, parameters.values())),
    )
    entry = f'add_entry<{sizes}>("{name}", {threads}, {name})'
    return f"{declared}; static bool {name}_is_known = {entry};\n{declared}"


def main() -> None:
    ptx = re.sub(
        r"//.*|^\.(version|target|address_size).*", "", sys.stdin.read(), flags=re.MULTILINE
    )
    print('#include "ptx.h"')
    header, label = r"(?:\.visible\s+\.entry|\.func)[^{;]*", r"\$\w+:"
    for match in re.finditer(rf"({header})|({label})|([{{}};])|([^\s{{}};][^;]*);", ptx):
        opening, target, punctuation, text = match.groups()
        print(
            function(opening)
            if opening
            else f"{named(target)};"
            if target
            else punctuation or statement(text)
        )
    print(f"alignas(16) unsigned char shared[{shared_bytes + 16}];")
    print("std::pair<void *, size_t> emulator::module_variable() {")
    print("  return {rk_bad_index, sizeof rk_bad_index};\n}")


main()
