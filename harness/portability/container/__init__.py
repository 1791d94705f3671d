"""The file format of backups and exports: a `.tar.zst` between a label and a manifest.

    label      says that the file is ours, of which kind, and in which format
    body       one Zstandard frame that holds a tar archive
    manifest   every entry's path, size and SHA-256, and the facts of that kind of file

The label and the manifest are frames that Zstandard skips, so `tar --zstd -xf` opens the file too.
"""
