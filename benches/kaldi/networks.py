"""Networks in the language of nnet3-init."""

from dataclasses import dataclass

FEATURES = 40


class Config:
    def __init__(self) -> None:
        self.lines = [f"input-node name=input dim={FEATURES}"]

    def add(self, name: str, source: str, kind: str, settings: str) -> str:
        self.lines.append(f"component name={name} type={kind}Component {settings}")
        self.lines.append(f"component-node name={name} component={name} input={source}")
        return name

    def affine(self, name: str, source: str, inputs: int, outputs: int) -> str:
        dims = f"input-dim={inputs} output-dim={outputs} max-change=0.75"
        return self.add(name, source, "NaturalGradientAffine", dims)

    def part(self, name: str, source: str, offset: int, dim: int) -> str:
        cells = f"dim-offset={offset} dim={dim}"
        self.lines.append(f"dim-range-node name={name} input-node={source} {cells}")
        return name

    def output(self, source: str, name: str = "output") -> None:
        self.lines.append(f"output-node name={name} input={source}")

    def __str__(self) -> str:
        return "\n".join(self.lines) + "\n"


@dataclass(frozen=True)
class TdnnF:
    """The layers of Kaldi's chain recipes, as its `tdnnf-layer` and `prefinal-layer` expand."""

    layers: int = 12
    width: int = 1024
    bottleneck: int = 128
    prefinal: int = 192
    pdfs: int = 3000
    #: Recipes start the output layers at zero. Otherwise the first steps amplify any rounding.
    starts_at_zero: bool = False

    def steps(self) -> list[int]:
        return [1 if layer < 3 else 0 if layer == 3 else 3 for layer in range(self.layers)]

    def context(self) -> int:
        """The frames that it needs on each side."""
        return 1 + sum(self.steps())

    def config(self) -> Config:
        net, width, prefinal = Config(), self.width, self.prefinal

        def linear(name: str, source: str, inputs: int, outputs: int, offsets: str = "0") -> str:
            dims = f"input-dim={inputs} output-dim={outputs} time-offsets={offsets}"
            if self.starts_at_zero and name.endswith("scores"):
                dims += " param-stddev=0 bias-stddev=0"
            return net.add(name, source, "Tdnn", f"{dims} max-change=0.75")

        def activated(source: str) -> str:
            relu = net.add(f"{source}.relu", source, "RectifiedLinear", f"dim={width}")
            return net.add(f"{source}.norm", relu, "BatchNorm", f"dim={width} target-rms=0.3")

        def head(name: str, source: str) -> str:
            top = activated(linear(f"{name}.prefinal", source, prefinal, width))
            top = linear(f"{name}.last", top, width, prefinal)
            return linear(f"{name}.scores", top, prefinal, self.pdfs)

        top = activated(linear("first", "input", FEATURES, width, "-1,0,1"))
        for layer, step in enumerate(self.steps()):
            before, after = (f"-{step},0", f"0,{step}") if step else ("0", "0")
            narrow = linear(f"down{layer}", top, width, self.bottleneck, before)
            wide = activated(linear(f"up{layer}", narrow, self.bottleneck, width, after))
            top = net.add(f"sum{layer}", f"Sum(Scale(0.66, {top}), {wide})", "NoOp", f"dim={width}")
        shared = linear("shared", top, width, prefinal)
        net.output(head("chain", shared))
        xent = net.add("xent", head("xent", shared), "LogSoftmax", f"dim={self.pdfs}")
        net.output(xent, "output-xent")
        return net
