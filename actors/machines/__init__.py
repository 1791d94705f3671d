"""Running a Session's tools on another computer. A host that uses none imports none of this.

`link` carries many streams over one, and `protocol` says what is sent on them. `worker` is the end
on the Machine, and `connection` the host's. `directory` starts and ends workers, by the `kinds`.
"""
