import json

from geoqa.ner.wordlist import LIKELIEST, Entry, WordList

COSTS = {"南京": 8, "南京市": 9, "市长": 8, "长江": 8, "大桥": 9, "长江大桥": 10, "江": 9}


def test_every_match_is_found_and_the_likeliest_segmentation_marked():
    entries = {word: Entry(frozenset(["common"]), cost) for word, cost in COSTS.items()}
    text = "南京市长江大桥"
    words = WordList.from_card(json.loads(json.dumps(WordList.to_card(entries))), "").words(text)
    assert sorted(text[word.start : word.end] for word in words) == sorted(COSTS)
    assert [text[word.start : word.end] for word in words if LIKELIEST in word.kinds] == ["南京市", "长江大桥"]


def test_a_name_of_several_words_matches_whole_tokens():
    names = WordList({"new york": Entry(frozenset(["name"]))}, " ")
    assert [(word.start, word.end) for word in names.words(["new", "yorker", "in", "new", "york"])] == [(3, 5)]
