"""A GTK window with two fields. Enter in the one for a password saves that as `typed`."""

import ctypes
from pathlib import Path

gtk, pointer = ctypes.CDLL("libgtk-3.so.0"), ctypes.c_void_p


def new(kind, *arguments):
    make = getattr(gtk, f"gtk_{kind}_new")
    make.restype = pointer
    return pointer(make(*arguments))


@ctypes.CFUNCTYPE(None, pointer, pointer)
def save(*_):
    gtk.gtk_entry_get_text.restype = ctypes.c_char_p
    Path("typed").write_bytes(gtk.gtk_entry_get_text(password))
    gtk.gtk_window_set_title(window, b"Signed in")


gtk.gtk_init(None, None)
window, column, name, password = new("window", 0), new("box", 1, 8), new("entry"), new("entry")
slider = new("scale", 0, new("adjustment", *map(ctypes.c_double, (0, 0, 100, 1, 1, 0))))
gtk.gtk_entry_set_visibility(password, False)
gtk.g_signal_connect_data(password, b"activate", save, None, None, 0)
for parent, child in ((window, column), (column, name), (column, password), (column, slider)):
    gtk.gtk_container_add(parent, child)
gtk.gtk_widget_show_all(window)
gtk.gtk_main()
