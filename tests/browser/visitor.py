"""Uses the app as a person would. Every step returns once the page has been drawn."""

from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from selenium.common.exceptions import NoSuchElementException, StaleElementReferenceException
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

# Calls back once no redraw and no callback has been under way for a few frames on end.
_SETTLE = """
const done = arguments[0];
let calm = 0;
const check = () => {
  const busy = "busy" in document.documentElement.dataset || document.querySelector(".is-working");
  calm = busy ? 0 : calm + 1;
  calm > 3 ? done() : setTimeout(check, 20);
};
check();
"""
_BY_TEXT = """
const [selector, text] = arguments;
const named = (one) => [one.innerText?.trim(), one.getAttribute("aria-label")].includes(text);
const found = [...document.querySelectorAll(selector)];
return found.findLast((one) => one.checkVisibility() && named(one));
"""
PATIENCE = 120  # seconds; a first run compiles the kernels


class Visitor:
    def __init__(self, duo, url=None):
        self.duo, self.driver, self.url = duo, duo.driver, url or duo.server_url
        self.driver.implicitly_wait(0)
        self.driver.set_script_timeout(PATIENCE)

    def settle(self):
        self.driver.execute_async_script(_SETTLE)

    def until(self, condition, timeout=PATIENCE):
        """The first true value of `condition()`."""
        ignored = NoSuchElementException, StaleElementReferenceException
        return WebDriverWait(self.driver, timeout, 0.15, ignored).until(lambda _: condition())

    def open(self, address):
        self.driver.get(self.url + address)
        self.settle()

    def reload(self):
        self.driver.refresh()
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    @contextmanager
    def in_another(self, kind, address):
        """Go on in a second "tab" or "window", then close it and come back to this one."""
        first = self.driver.current_window_handle
        self.driver.switch_to.new_window(kind)
        self.open(address)
        yield
        self.driver.close()
        self.driver.switch_to.window(first)
        self.settle()

    def resize(self, width, height=800):
        """Give the page this many pixels, which may be fewer than a window can have."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    @property
    def path(self):
        return urlsplit(self.driver.current_url).path

    @property
    def query(self):
        """The address's keys. A repeated one gives a list."""
        query = parse_qs(urlsplit(self.driver.current_url).query)
        return {key: values[0] if len(values) == 1 else values for key, values in query.items()}

    def find(self, selector):
        return self.until(lambda: self.driver.find_element("css selector", selector), 20)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector="main"):
        return self.find(selector).text

    def sees(self, text, selector="body"):
        """Wait until the text is on the page, as after a job."""
        self.until(lambda: text in self.text(selector))
        self.settle()

    def click(self, element):
        """Click an element, or the first that a selector finds."""
        element = self.find(element) if isinstance(element, str) else element
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()
        self.settle()

    def press(self, text, within=""):
        """Click the link, button or option with exactly these words, or with this spoken name."""
        selector = f"{within} :is(a, button, summary, label, [role=option])"
        self.click(self.until(lambda: self.driver.execute_script(_BY_TEXT, selector, text), 20))

    def pick(self, selector, label):
        """Pick an option of any Mantine list."""
        self.click(selector)
        self.press(label, "[role=listbox]")

    def choose(self, key, label):
        """Set the list or the segmented control of an address key."""
        control = f'[data-control="{key}"]'
        if self.find(control).find_elements("css selector", "[type=radio]"):
            self.press(label, control)
        else:
            self.pick(f"{control} input", label)

    def toggle(self, key):
        self.click(f'[data-control="{key}"] label')

    def type(self, selector, text, then=Keys.TAB):
        """Replace a field's text."""
        field = self.find(selector)
        field.send_keys(Keys.CONTROL, "a")
        field.send_keys(Keys.BACKSPACE, text, then)
        self.settle()

    def upload(self, path, zone=".drop-zone"):
        # The system's file dialog cannot be driven, so it is kept from opening.
        self.driver.execute_script("document.getElementById('file-picker').click = () => {}")
        self.click(zone)
        self.find("#file-picker").send_keys(str(path))
        self.settle()

    def add_condition(self, column, *, low=None, high=None, levels=(), missing=False):
        """Narrow the subgroup through the header's builder."""
        self.press("Subgroup")
        self.pick("#condition-column", column)
        for end, value in (("low", low), ("high", high)):
            if value is not None:
                self.type(f"#condition-{end}", str(value))
        for level in levels:
            self.type("#condition-levels", level, Keys.DOWN + Keys.ENTER + Keys.TAB)
        if missing:
            self.click("#condition-missing")
        self.press("Apply condition")

    def figure(self, position=0):
        """The traces and the layout of one of the page's charts, as Plotly holds them."""
        plot = self.all(".chart-plot")[position]
        script = "return {data: arguments[0].data, layout: arguments[0].layout}"
        return self.driver.execute_script(script, plot)

    def downloaded(self, pattern):
        """The file that the browser saved."""
        return self.until(lambda: next(Path(self.duo.download_path).glob(pattern), None), 30)
