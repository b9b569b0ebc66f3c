"""Reads reports with parsers that are not ours, and says which elements and text each found."""

import json
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

from markdown_it import MarkdownIt


class Page(HTMLParser):
    def __init__(self):
        super().__init__()
        self.shape, self.text = [], ""

    def handle_starttag(self, tag, attributes):
        self.shape.append(" ".join([tag, *(name for name, _ in attributes)]))

    def handle_data(self, data):
        self.text += data


def html(source):
    page = Page()
    page.feed(source)
    page.close()
    return {"shape": page.shape, "text": page.text}


def markdown(source):
    return html(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source))


def junit(source):
    elements = list(ElementTree.fromstring(source.encode()).iter())
    return {
        "shape": [" ".join([element.tag, *element.attrib]) for element in elements],
        "text": "\n".join(part for element in elements for part in [*element.attrib.values(), element.text or ""]),
        "totals": elements[0].attrib,
    }


question = json.load(sys.stdin)
read = {"html": html, "markdown": markdown, "junit": junit}[question["format"]]
json.dump([read(source) for source in question["reports"]], sys.stdout)
