"""Random programs, whose every thread takes its own way, give on the engine what they give on the host."""

import random

import pytest

VARIABLES = "abcd"


class Writer:
    """Writes a function of nested branches, loops, switches, jumps and calls. `fuel` makes sure that it ends."""

    def __init__(self, generator, callees):
        self.random, self.callees = generator, callees

    def value(self):
        left, right = self.random.sample(VARIABLES, 2)
        forms = [f"{left} {sign} {right}" for sign in "+-*^&|"]
        forms += [f"{left} / ({right} % 7 + 1)", f"{left} >> {right} % 32", f"table[{left} % 9] + {right}"]
        forms += [f"unsigned((({left} * 0x9e3779b97f4aull) + {right}) >> 23)"]
        forms += [f"{callee}({left})" for callee in self.callees]
        return self.random.choice(forms)

    def condition(self):
        tests = [f"({self.value()}) % {self.random.randint(2, 5)} == 0" for _ in range(self.random.randint(1, 2))]
        return self.random.choice([" && ", " || "]).join(tests)

    def statement(self, depth, in_loop):
        kinds = ["assign", "assign", "store", "goto", "return"] + ["break", "continue"] * in_loop
        match kind := self.random.choice(kinds + ["if", "loop", "switch"] * (depth > 0) * 2):
            case "assign":
                return f"{self.random.choice(VARIABLES)} += ({self.value()}) + {self.random.randint(1, 999)};"
            case "store":
                return f"table[{self.random.choice(VARIABLES)} % 9] = {self.value()};"
            case "goto":
                return f"if (({self.condition()}) && fuel-- > 0) goto part{self.random.randrange(4)};"
            case "return":
                return f"if (({self.value()}) % 31 == 0) return a ^ b;"
            case "if":
                return f"if ({self.condition()}) {self.block(depth, in_loop)} else {self.block(depth, in_loop)}"
            case "loop":
                return f"for (int k = ({self.value()}) % 6; k > 0; k--) {self.block(depth, True)}"
            case "switch":
                cases = " ".join(f"case {k}: {self.block(1, in_loop)} {'break;' * (k % 3 > 0)}" for k in range(6))
                return f"switch (({self.value()}) % 7) {{ {cases} }}"
            case _:
                return f"if ({self.condition()}) {kind};"

    def block(self, depth, in_loop):
        return "{\n" + "\n".join(self.statement(depth - 1, in_loop) for _ in range(self.random.randint(1, 3))) + "\n}"

    def function(self, name, depth, qualifier=""):
        parts = "\n".join(f"part{k}: {self.block(depth, False)}" for k in range(4))
        return f"""
            __host__ __device__ {qualifier} unsigned {name}(unsigned a) {{
                unsigned b = a * 2654435761u, c = a + 17, d = 5, table[9] = {{}};
                int fuel = 6;
                {parts}
                return a + b + c + d + table[a % 9];
            }}"""


@pytest.mark.parametrize("seed", range(2))
def test_random_control_flow(check, seed):
    generator, count = random.Random(seed), 10
    source = "#include <cstdio>\n" + Writer(generator, []).function("leaf", 1, "__noinline__")
    source += "".join(Writer(generator, ["leaf"]).function(f"case{k}", 3) for k in range(count))
    source += """
        template <unsigned F(unsigned)> __global__ void run(unsigned *out) {
            unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
            out[i] = F(i);
        }
        template <unsigned F(unsigned)> void compare() {
            unsigned *out, wrong = 0;
            cudaMallocManaged(&out, 350 * sizeof *out);
            run<F><<<5, 70>>>(out);
            cudaDeviceSynchronize();
            for (unsigned i = 0; i < 350; i++) wrong += out[i] != F(i);
            printf("%u ", wrong);
        }
    """
    source += "int main() {" + "".join(f"compare<case{k}>();" for k in range(count)) + "}\n"
    result = check(source, "-w")
    assert (result.stdout.split(), result.status) == (["0"] * count, 0)
    # However lanes part on the way, they are together again for the final store: one request for each of 15 warps.
    stores = [
        sum(row["requests"] for row in launch["accesses"] if (row["space"], row["op"]) == ("global", "store"))
        for launch in result.launches
    ]
    assert stores == [15] * count
