"""Small classifiers that, between them, have most of nnet3's components."""

from benches.kaldi.networks import FEATURES, Config

CLASSES = 12


def finished(net, source, dim):
    scores = net.affine("scores", source, dim, CLASSES)
    net.output(net.add("posteriors", scores, "LogSoftmax", f"dim={CLASSES}"))
    return net


def lstm():
    net, cells = Config(), 24
    gates = net.affine(
        "gates", "Append(input, IfDefined(Offset(hidden, -1)))", FEATURES + cells, 4 * cells
    )
    source = f"Append({gates}, IfDefined(Offset(cell, -1)))"
    step = net.add("step", source, "LstmNonlinearity", f"cell-dim={cells}")
    state = net.add("state", step, "BackpropTruncation", f"dim={2 * cells} zeroing-threshold=1e6")
    net.part("cell", state, 0, cells)
    net.part("hidden", state, cells, cells)
    return finished(net, net.part("top", step, cells, cells), cells)


def gru():
    net, cells, before = Config(), 24, "IfDefined(Offset(cell, -1))"
    gates = net.affine("gates", f"Append(input, {before})", FEATURES + cells, 2 * cells)
    opened = net.add("opened", gates, "Sigmoid", f"dim={2 * cells}")
    candidate = net.affine("candidate", "input", FEATURES, cells)
    source = f"Append({opened}, {candidate}, {before})"
    settings = f"cell-dim={cells} recurrent-dim={cells} self-repair-scale=0"
    step = net.add("step", source, "GruNonlinearity", settings)
    return finished(net, net.part("cell", step, cells, cells), cells)


def convolutional():
    net, top, filters = Config(), "input", 1
    for layer, (height, step) in enumerate([(40, 2), (20, 2)]):
        heights = f"height-in={height} height-out={height // step} height-subsample-out={step}"
        window = "height-offsets=-1,0,1 time-offsets=-1,0,1"
        settings = f"num-filters-in={filters} num-filters-out=8 {heights} {window}"
        dims, filters = f"dim={8 * height // step} block-dim=8", 8
        top = net.add(f"convolution{layer}", top, "TimeHeightConvolution", settings)
        top = net.add(
            f"norm{layer}", net.add(f"relu{layer}", top, "RectifiedLinear", dims), "BatchNorm", dims
        )
    sizes = {"input-{}-dim": (1, 10, 8), "pool-{}-size": (1, 2, 1), "pool-{}-step": (1, 2, 1)}
    pool = " ".join(
        f"{key.format(axis)}={size}"
        for key in sizes
        for axis, size in zip("xyz", sizes[key], strict=True)
    )
    return finished(net, net.add("pool", top, "Maxpooling", pool), 40)


def attention():
    net = Config()
    window = "num-left-inputs=3 num-right-inputs=1 time-stride=2 output-context=true"
    settings = f"num-heads=2 key-dim=6 value-dim=8 {window}"
    top = net.add(
        "attention", net.affine("keys", "input", FEATURES, 50), "RestrictedAttention", settings
    )
    return finished(net, net.add("norm", top, "Normalize", "dim=26 add-log-stddev=true"), 27)


def statistics():
    net, dim = Config(), 16
    top = net.add("frames", net.affine("first", "input", FEATURES, dim), "Tanh", f"dim={dim}")
    sums = net.add(
        "sums", top, "StatisticsExtraction", f"input-dim={dim} input-period=1 output-period=3"
    )
    window = "input-period=3 left-context=6 right-context=6 num-log-count-features=1"
    pooled = net.add("pooled", sums, "StatisticsPooling", f"input-dim={1 + 2 * dim} {window}")
    return finished(net, f"Append({top}, Round({pooled}, 3))", 1 + 3 * dim)


def others():
    net, top = Config(), "Append(Offset(input, -1), input)"
    layers = {
        "RepeatedAffine": "input-dim=80 output-dim=96 num-repeats=4",
        "Sigmoid": "dim=96",
        "BlockAffine": "input-dim=96 output-dim=96 num-blocks=3",
        "Permute": "column-map=" + ",".join(str(5 * k % 96) for k in range(96)),
        "Pnorm": "input-dim=96 output-dim=48",
        "ScaleAndOffset": "dim=48",
        "Linear": "input-dim=48 output-dim=96",
        "ElementwiseProduct": "input-dim=96 output-dim=48",
        "NaturalGradientPerElementScale": "dim=48 rank=4",
        # Self-repair strikes at random, and the two paths draw other numbers.
        "ClipGradient": "dim=48 clipping-threshold=0.1 norm-based-clipping=true "
        "self-repair-scale=0",
        "SumBlock": "input-dim=48 output-dim=24",
        "PerElementOffset": "dim=24",
        "Softmax": "dim=24",
        "SumGroup": "input-dim=24 output-dim=12",
    }
    for kind, settings in layers.items():
        top = net.add(kind.lower(), top, kind, settings)
    return finished(net, top, 12)


NETWORKS = {
    make.__name__: make for make in [lstm, gru, convolutional, attention, statistics, others]
}
