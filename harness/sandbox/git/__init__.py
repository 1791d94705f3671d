"""Git in the sandbox, without a command ever writing to a repository's own folder.

A command gets a copy of each `.git` (`copying`), which borrows the objects. When it ends, the host
reads the copy as untrusted data and writes what passes its checks to the repository (`takeover`).
"""
