"""Sizing the IR that KFP v2 compiles to. `kfp` itself is never imported: the IR is plain JSON here."""
