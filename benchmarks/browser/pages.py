"""The pages. Each has a button, Add, that changes one line."""

_COUNTER = (
    '<p><button onclick="count.textContent++">Add</button></p><p>Added: <b id=count>0</b></p>'
)
_LINKS = "".join(f"<li><a href=/{name}>{name}</a></li>" for name in ("Home", "Shop", "Help"))
_TOP = f"<!doctype html><title>Shop</title><nav><ul>{_LINKS}</ul></nav><main><h1>Shop</h1>"
_FORM = """<form><p><label>Email <input type=email></label></p>
<p><label>Password <input type=password></label></p>
<p><label>Country <select><option>Chile<option>Japan<option>Kenya</select></label></p>
<p><label><input type=checkbox> Remember me</label></p><button>Sign in</button></form>"""


def _section(number: int) -> str:
    rows = "".join(
        f"""<tr><td><a href=/items/{number}/{row}>Item {number}.{row}</a></td><td>{row + 3}.50</td>
        <td><input aria-label="Amount of {number}.{row}" value=1></td><td><button>Buy</button></td>
        </tr>"""
        for row in range(10)
    )
    return f"""<section><h2>Shelf {number}</h2><div><p>These goods ship in <em>two days</em>.
    Read <a href=/terms/{number}>the terms</a> before you order more than you can carry.</p></div>
    <table><tr><th>Item</th><th>Price</th><th>Amount</th><th>Order</th></tr>{rows}</table>
    </section>"""


PAGES = {
    "small": f"{_TOP}{_COUNTER}{_FORM}</main>",
    "large": f"{_TOP}{_COUNTER}{_FORM}{''.join(map(_section, range(100)))}</main>",
}
