def at(inspection, box, slack=10):
    """The indications whose boxes come within `slack` pixels of `box`."""
    return [
        each
        for each in inspection.indications
        if -each.box.width - slack < each.box.x - box.x < box.width + slack
        and -each.box.height - slack < each.box.y - box.y < box.height + slack
    ]
