"""Apart from SQLite, so that a client can import the records beside a fact."""

import msgspec


class Fact(msgspec.Struct, frozen=True):
    """Something that happened. It is published only after it was committed."""

    @property
    def key(self) -> object:
        """The first field says what a fact is about, so a listener can hear of that one only."""
        fields = self.__struct_fields__
        return getattr(self, fields[0]) if fields else ""
