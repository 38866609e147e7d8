"""Modules that grow in one dimension. Each function takes the size, and returns IR."""

import random
from collections.abc import Iterable

PRELUDE = """target triple = "nvptx64-nvidia-cuda"
%Table = type { [64 x i32] }
%View = type { ptr, i32 }
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
"""
TABLE_WORDS = 64
TABLE = "ptr byval(%Table) align 4"
# What most kernels here take.
ARGUMENTS = f"{TABLE} %table, ptr byval(%View) align 8 %view, ptr %in"


class Kernel:
    """A kernel being written. It adds up what it reads, and stores the sum."""

    def __init__(self, arguments: str = ARGUMENTS, name: str = "kernel") -> None:
        self.lines = [f"define ptx_kernel void @{name}({arguments}, i32 %mode, ptr %out) {{"]
        self.block = ""
        self.start("entry")
        self.thread = self.sum = self.value("call i32 @llvm.nvvm.read.ptx.sreg.tid.x()")

    def do(self, instruction: str) -> None:
        self.lines.append(f"  {instruction}")

    def value(self, instruction: str) -> str:
        name = f"%v{len(self.lines)}"
        self.do(f"{name} = {instruction}")
        return name

    def start(self, block: str) -> None:
        self.lines.append(f"{block}:")
        self.block = block

    def word(self, base: str, index: int | str) -> str:
        return self.value(f"getelementptr inbounds i32, ptr {base}, i32 {index}")

    def when(self, mode: int) -> str:
        return self.value(f"icmp eq i32 %mode, {mode}")

    def select(self, mode: int, one: str, other: str) -> str:
        return self.value(f"select i1 {self.when(mode)}, ptr {one}, ptr {other}")

    def add(self, instruction: str) -> None:
        self.sum = self.value(f"add i32 {self.sum}, {self.value(instruction)}")

    def read(self, pointer: str) -> None:
        self.add(f"load i32, ptr {pointer}, align 4")

    def write(self, pointer: str) -> None:
        self.do(f"store i32 {self.sum}, ptr {pointer}, align 4")

    def keep_block(self, mark: int) -> None:
        """Gives the block an effect, so that LLVM does not turn its branch into a select."""
        self.do(f"store volatile i32 {mark}, ptr %out, align 4")

    def may_leave(self) -> None:
        done, rest = self.value(f"icmp eq i32 {self.sum}, 0"), f"rest{len(self.lines)}"
        self.do(f"br i1 {done}, label %exit, label %{rest}")
        self.start(rest)

    def break_up(self, step: int) -> None:
        """LLVM's instruction selection is more than linear in the size of a block."""
        if step % 50 == 49:
            self.may_leave()

    def text(self) -> str:
        self.write(self.word("%out", self.thread))
        return "\n".join([*self.lines, "  br label %exit", "exit:", "  ret void", "}", ""])


def module(*parts: str | Iterable[str]) -> str:
    return PRELUDE + "".join(part if isinstance(part, str) else "".join(part) for part in parts)


def kernels(count: int) -> str:
    """Kernels that have nothing in common."""

    def one(index: int) -> str:
        kernel = Kernel(name=f"kernel{index}")
        kernel.read(kernel.word(kernel.select(index, "%table", "%in"), "%mode"))
        kernel.read(kernel.value("load ptr, ptr %view, align 8"))
        return kernel.text()

    return module(map(one, range(count)))


def _helper(index: int, callees: Iterable[int]) -> str:
    lines = [
        f"define internal i32 @helper{index}(ptr %a, ptr %b, i32 %i) noinline {{",
        "  %varying = getelementptr inbounds i32, ptr %a, i32 %i",
        f"  %fixed = getelementptr inbounds i32, ptr %b, i32 {index}",
        "  %x = load i32, ptr %varying, align 4",
        "  %y = load i32, ptr %fixed, align 4",
        "  %sum = add i32 %x, %y",
    ]
    last = "%sum"
    for callee in callees:
        lines.append(f"  %from{callee} = call i32 @helper{callee}(ptr %a, ptr %b, i32 %i)")
        lines.append(f"  %with{callee} = add i32 {last}, %from{callee}")
        last = f"%with{callee}"
    return "\n".join([*lines, f"  ret i32 {last}", "}", ""])


def _caller(index: int, helper: int) -> str:
    kernel = Kernel(name=f"kernel{index}")
    data = kernel.value("load ptr, ptr %view, align 8")
    kernel.add(f"call i32 @helper{helper}(ptr %in, ptr {data}, i32 {kernel.thread})")
    return kernel.text()


def library(helpers: int, kernels: int) -> str:
    """Kernels that all reach one binary tree of helpers."""
    tree = (_helper(i, range(2 * i + 1, min(2 * i + 3, helpers))) for i in range(helpers))
    return module(tree, (_caller(index, 0) for index in range(kernels)))


def functions(count: int) -> str:
    """Kernels with a helper each. All helpers call one leaf."""
    pairs = (_helper(index, [0]) + _caller(index, index) for index in range(1, count // 2 + 1))
    return module(_helper(0, []), pairs)


def call_chain(depth: int) -> str:
    """An argument's address that goes down a chain of calls."""
    kernel = Kernel()
    kernel.add("call i32 @helper0(ptr %table, ptr %in, i32 %mode)")
    return module(
        (_helper(i, range(i + 1, min(i + 2, depth))) for i in range(depth)), kernel.text()
    )


def call_sites(count: int) -> str:
    """One helper, called with many different offsets."""
    kernel = Kernel()
    for i in range(count):
        field, element = kernel.word("%table", i % 16), kernel.word("%in", i)
        kernel.add(f"call i32 @helper0(ptr {field}, ptr {element}, i32 %mode)")
    return module(_helper(0, []), kernel.text())


def accesses(count: int, in_blocks: bool) -> str:
    """Loads and stores at fixed offsets: in one block, or with a way out after each."""
    kernel = Kernel()
    data = kernel.value("load ptr, ptr %view, align 8")
    for i in range(count):
        kernel.read(kernel.word(data, 3 * i))
        kernel.read(kernel.word("%table", i % TABLE_WORDS))
        kernel.write(kernel.word("%in", 3 * i))
        if in_blocks:
            kernel.may_leave()
    return module(kernel.text())


def selects(count: int, chained: bool, load_each: bool = True) -> str:
    """Selects among two by-value arguments and a pointer.

    In a chain, each select takes the one before it. Otherwise they share only the arguments.
    """
    kernel, bases = Kernel(f"{TABLE} %a, {TABLE} %b, ptr %in"), ("%a", "%b", "%in")
    choice = "%b"
    for i in range(count):
        one = bases[i % 3] if load_each else kernel.word(bases[i % 3], i % 16)
        choice = kernel.select(i, one, choice if chained else bases[(i + 1) % 3])
        if load_each:
            kernel.read(kernel.word(choice, i % TABLE_WORDS))
            kernel.break_up(i)
    kernel.read(choice)
    return module(kernel.text())


def web(count: int) -> str:
    """16 arguments feed selects of any two earlier pointers, and each select is read."""
    pointers, dice = [f"%a{i}" for i in range(16)], random.Random(count)
    kernel = Kernel(", ".join(f"{TABLE if i % 4 else 'ptr'} {a}" for i, a in enumerate(pointers)))
    for i in range(count):
        pointers.append(kernel.select(i, dice.choice(pointers), dice.choice(pointers)))
        kernel.read(pointers[-1])
        kernel.break_up(i)
    return module(kernel.text())


def phis(count: int, load_each: bool) -> str:
    """A pointer that each of a row of branches may replace."""
    kernel, pointer = Kernel(), "%table"
    for i in range(count):
        before = kernel.block
        kernel.do(f"br i1 {kernel.when(i)}, label %replace{i}, label %join{i}")
        kernel.start(f"replace{i}")
        other = kernel.word("%in" if i % 2 else "%table", i % 16)
        kernel.keep_block(i)
        kernel.do(f"br label %join{i}")
        kernel.start(f"join{i}")
        pointer = kernel.value(f"phi ptr [{other}, %replace{i}], [{pointer}, %{before}]")
        if load_each:
            kernel.read(pointer)
    kernel.read(pointer)
    return module(kernel.text())


def arguments(count: int, meshed: bool) -> str:
    """Small by-value arguments that are selected: each with its neighbour, or with far ones."""
    names = [f"%a{i}" for i in range(count)]
    kernel = Kernel(", ".join([*(f"ptr byval([2 x i32]) align 4 {a}" for a in names), "ptr %in"]))
    dice = random.Random(count)
    for i, name in enumerate(names):
        choice = kernel.select(i, name, dice.choice(names) if meshed else names[i - 1])
        if meshed:
            choice = kernel.select(-i, choice, dice.choice(names) if i % 3 else "%in")
        kernel.read(choice)
    return module(kernel.text())


def fields(count: int, written: bool = False, at_run_time: bool = False) -> str:
    """One argument whose every word is read, and perhaps written, before it is indexed."""
    kernel = Kernel(f"ptr byval([{count} x i32]) align 4 %struct")
    for i in range(count):
        kernel.read(kernel.word("%struct", i))
        if written:
            index = kernel.value(f"add i32 %mode, {i}") if at_run_time else i
            kernel.write(kernel.word("%struct", index))
    kernel.read(kernel.word("%struct", "%mode"))
    return module(kernel.text())


def copied_struct(count: int, first_class: bool) -> str:
    """An argument put on the stack and indexed there: as one value, or word by word."""
    array = f"[{count} x i32]"
    kernel = Kernel(f"{array} %struct" if first_class else f"ptr byval({array}) align 4 %struct")
    slot = kernel.value(f"alloca {array}, align 4")
    if first_class:
        kernel.do(f"store {array} %struct, ptr {slot}, align 4")
    else:
        for i in range(count):
            word = kernel.value(f"load i32, ptr {kernel.word('%struct', i)}, align 4")
            kernel.do(f"store i32 {word}, ptr {kernel.word(slot, i)}, align 4")
    kernel.read(kernel.word(slot, "%mode"))
    return module(kernel.text())


def copy_chain(count: int) -> str:
    """Stack slots that are each a copy of the one before."""
    kernel = Kernel()
    slots = [kernel.value("alloca [20 x i32], align 4") for _ in range(count)]
    for slot, source in zip(slots, ["%table", *slots], strict=False):
        kernel.do(f"call void @llvm.memcpy.p0.p0.i64(ptr {slot}, ptr {source}, i64 80, i1 false)")
        kernel.read(kernel.word(slot, "%mode"))
    return module(kernel.text())


def loops(count: int, nested: bool) -> str:
    """Loops that each advance the pointer of the one before, or of the one around."""
    kernel = Kernel()

    def begin(i: int) -> None:
        before, start = kernel.block, f"%cursor{i - 1}" if i else "%table"
        kernel.do(f"br label %loop{i}")
        kernel.start(f"loop{i}")
        kernel.do(f"%trip{i} = phi i32 [0, %{before}], [%trips{i}, %again{i}]")
        kernel.do(f"%cursor{i} = phi ptr [{start}, %{before}], [%moved{i}, %again{i}]")

    def end(i: int) -> None:
        kernel.do(f"br label %again{i}")
        kernel.start(f"again{i}")
        kernel.do(f"%trips{i} = add i32 %trip{i}, 1")
        kernel.do(f"%moved{i} = getelementptr inbounds i32, ptr %cursor{i}, i32 1")
        more = kernel.value(f"icmp slt i32 %trips{i}, %mode")
        kernel.do(f"br i1 {more}, label %loop{i}, label %after{i}")
        kernel.start(f"after{i}")

    for nest in [range(count)] if nested else [range(i, i + 1) for i in range(count)]:
        for i in nest:
            begin(i)
        word = kernel.value(f"load i32, ptr %cursor{nest[-1]}, align 4")
        kernel.do(f"store volatile i32 {word}, ptr %out, align 4")
        for i in reversed(nest):
            end(i)
    return module(kernel.text())


def switch(count: int, written: bool) -> str:
    """One phi of a pointer from each case, through which the case may write."""
    kernel, choices = Kernel(), ["[%in, %entry]"]
    cases = " ".join(f"i32 {i}, label %case{i}" for i in range(count))
    kernel.do(f"switch i32 %mode, label %join [{cases}]")
    for i in range(count):
        kernel.start(f"case{i}")
        pointer = kernel.word("%in" if i % 2 else "%table", i % 16)
        kernel.keep_block(i)
        if written:
            kernel.write(pointer)
        kernel.do("br label %join")
        choices.append(f"[{pointer}, %case{i}]")
    kernel.start("join")
    kernel.read(kernel.value(f"phi ptr {', '.join(choices)}"))
    return module(kernel.text())


def variables(count: int) -> str:
    """A list of variables that each point to the one before, with a kernel that reads each."""

    def one(index: int) -> str:
        kernel = Kernel(name=f"kernel{index}")
        kernel.read(kernel.value(f"load ptr, ptr addrspace(1) @link{index}, align 8"))
        before = f"addrspacecast (ptr addrspace(1) @link{index - 1} to ptr)" if index else "null"
        return f"@link{index} = internal addrspace(1) global ptr {before}\n{kernel.text()}"

    return module(map(one, range(count)))
