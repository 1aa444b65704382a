"""Reads a picture back from its artists."""


def artist(ax, label):
    (found,) = (child for child in ax.get_children() if child.get_label() == label)
    return found


def contours(ax):
    return [c for c in ax.collections if getattr(c, "filled", None) is False]


def enclosed(ax, points):
    return [line.get_paths()[0].contains_points(points).mean() for line in contours(ax)]


def entries(holder):
    (legend,) = getattr(holder, "legends", None) or [holder.get_legend()]
    return [text.get_text() for text in legend.get_texts()]
