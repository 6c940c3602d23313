import pytest

from keras_uncertainty import KuzError
from keras_uncertainty.documents import articles
from tests.documents.conftest import texts

PAGE = """<!doctype html><title>Maybe</title><style>p { color: red }</style>
<body class="has sidebar"><div role="banner">Our site</div><nav><p>It may be a menu.</nav>
<ul><li><a href="/">Home</a> | <a href="/a">About</a></ul>
<form><h1 id="navigation">Navigation <a class="headerlink" href="#n">¶</a></h1>
<p>It <!-- not -->m<i>a</i>y ra&shy;in<script>maybe()</script>,<br>says
<a href="https://example.org/maybe">the report</a>.<sup><a href="#1">[1]</a></sup>
It is 3 m<sup>2</sup>.
<p hidden>Perhaps.<p style="display: none">Perhaps.</p>
<div>One<br><br>Two<div>Three</div>Four <code>maybe</code></div>
<pre>maybe = 1</pre><pre><code>It might be code.</code></pre><pre>It is a letter.</pre>
<table><tr><th>Part<td>It may leak<td>12</table><button>Maybe later</button></form>
<ol class="references"><li>Doe 2011</ol><aside>An advert</aside><footer>Contact</footer>
</body></html><p>An afterthought."""


def test_a_page_gives_its_prose_alone(read):
    assert texts(read("a.html", PAGE)) == [
        *["Navigation", "It may rain, says the report.", "It is 3 m2."],
        *["One", "Two", "Three", "Four [code]", "It is a letter."],
        *["Part", "It may leak", "An afterthought."],
    ]


def test_a_page_that_marks_its_main_text_gives_that(read):
    page = "<div>Our site</div><main><p>It is dry.<aside>It may rain.</aside></main>Contact"
    assert texts(read("a.html", page)) == ["It is dry.", "It may rain."]


def test_a_pages_encoding_is_declared_or_given_and_never_guessed(read):
    text = "The café’s shut."
    assert texts(read("a.html", text)) == [text]
    assert texts(read("a.html", f"<meta charset=ISO-8859-1>{text}".encode("cp1252"))) == [text]
    assert texts(read("a.html", text.encode("cp1252"), encoding="cp1252")) == [text]
    with pytest.raises(KuzError, match="--encoding"):
        read("a.html", text.encode("cp1252"))


def test_deep_nesting_is_read_or_refused_but_never_dropped(read):
    assert texts(read("a.html", "<div>" * 1500 + "It is deep.")) == ["It is deep."]
    with pytest.raises(KuzError, match="cannot be read as HTML"):
        read("a.html", "<div>" * 5000 + "It is deep.")


JATS = """<!DOCTYPE article SYSTEM "absent.dtd"><article><front><article-meta>
<title-group><article-title>A <italic>wall</italic></article-title></title-group>
<aff>Leeds</aff><abstract><p>It may fall&ndash;soon.</p></abstract></article-meta></front>
<body><sec><label>1</label><title>Results</title>
<p>It leans<fig><label>Figure 1</label><caption><p>The wall.</p></caption></fig> by
<inline-formula><tex-math>\\alpha</tex-math></inline-formula>.<sup><xref>1</xref></sup>
It is old.</p>
</sec></body><back><ref-list><ref>Doe</ref></ref-list></back></article>"""


def test_jats_gives_whole_sentences_around_figures(read):
    assert [(s.section, s.text) for s in read("a.nxml", JATS)] == [
        ("A wall", "A wall"),
        ("Abstract", "It may fall–soon."),
        ("Results", "Results"),
        ("Results", "It leans by [formula]."),
        ("Results", "It is old."),
        ("Results", "The wall."),
    ]


def pubmed(records):
    record = """<PubmedArticle><MedlineCitation><PMID>{}</PMID><Article>
    <ArticleTitle>A trial.</ArticleTitle><Abstract><AbstractText Label="RESULTS">CO
    <sub>2</sub> may rise.</AbstractText><CopyrightInformation>Ours.</CopyrightInformation>
    </Abstract></Article></MedlineCitation></PubmedArticle>"""
    return f"<PubmedArticleSet>{''.join(map(record.format, range(records)))}</PubmedArticleSet>"


def test_pubmed_names_each_record(read):
    assert [(s.section, s.text) for s in read("a.xml", pubmed(2))] == [
        ("PMID 0", "A trial."),
        ("PMID 0: RESULTS", "CO2 may rise."),
        ("PMID 1", "A trial."),
        ("PMID 1: RESULTS", "CO2 may rise."),
    ]


def test_the_limit_is_on_an_article_and_not_on_the_file(read, monkeypatch):
    monkeypatch.setattr(articles, "MAX_BYTES", 100_000)
    assert len(read("a.xml", pubmed(1000))) == 2000
    with pytest.raises(KuzError, match="an article of more than"):
        read("a.nxml", "<article>" + "<p>It is.</p>" * 20_000)


def test_an_entity_reads_no_other_file(read, tmp_path):
    (other := tmp_path / "other.txt").write_text("It is private.")
    start = f'<!DOCTYPE article [<!ENTITY other SYSTEM "{other.as_uri()}">]>'
    with pytest.raises(KuzError, match="uses the XML entity &other;"):
        read("a.nxml", start + "<article><body><p>&other;</p></body></article>")


def test_a_cut_off_file_is_refused(read):
    with pytest.raises(KuzError, match="not well-formed"):
        read("a.xml", pubmed(2)[:-30])
