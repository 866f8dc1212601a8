"""What admins load applies to the next question, on both engines."""

import pytest


@pytest.fixture
def load(store, tmp_path):
    def load(name, text, *, dictionary=False):
        path = tmp_path / f"{name}.txt"
        path.write_text(text, "utf-8")
        (store.put_dictionary if dictionary else store.put_source)(name, path)

    return load


def test_a_dictionary_term_stands_with_its_type_until_deleted(store, load, ask_store):
    load("facts", "subject,predicate,object\n黄山,海拔,1864米\n")
    load("terms", "黄山松\tBBOT\n40Ar/39Ar定年\t测年法\n海拔\tGSCI\n", dictionary=True)
    reply = ask_store("黄山松的简介是什么")
    assert reply.status == "unknown_entity"
    assert [(each.text, each.type, each.name) for each in reply.entities] == [("黄山松", "BBOT", None)]
    assert [(each.text, each.type) for each in ask_store("什么是40Ar/39Ar定年").entities] == [
        ("40Ar/39Ar定年", "测年法")
    ]
    reply = ask_store("黄山的海拔是多少")
    assert (reply.values, reply.entities[1].type) == (["1864米"], "RELA")
    store.delete("dictionary", "terms")
    assert "测年法" not in [each.type for each in ask_store("什么是40Ar/39Ar定年").entities]


def test_an_admins_synonym_reaches_a_predicate(load, ask_store):
    load("facts", "subject,predicate,object\nZK12孔,YTWZ,86\nZK12孔,孔深,300米\n")
    assert ask_store("ZK12孔的封孔质量是多少").status == "no_data"
    load("synonyms", "YTWZ\tRELA\t封孔质量\n", dictionary=True)
    assert ask_store("ZK12孔的封孔质量是多少").values == ["86"]


def test_a_table_without_classes_still_tells_its_kinds_apart(load, ask_store):
    load(
        "facts",
        "subject,predicate,object\n赤焰山,山顶海拔,2460米\n赤焰山,火口直径,800米\n鸣沙锥,山顶海拔,900米\n"
        "鸣沙锥,火口直径,120米\nZK-7,孔口标高,410米\nZK-7,金含量,3.6克/吨\n",
    )
    assert ask_store("海拔低于1500米的火山").values == ["鸣沙锥"]
    assert ask_store("zk7孔的孔口标高").values == ["410米"]
    assert ask_store("ZK-7的银含量").status == "no_data"


def test_a_graphs_own_predicate_beats_the_reserved_one_of_that_meaning(load, ask_store):
    load("facts", "subject,predicate,object\n中间层,属于,大气圈\n中间层,类别,农业术语\n")
    assert ask_store("中间层的类别是什么").values == ["农业术语"]
    assert ask_store("中间层属于哪一类").values == ["大气圈"]


def test_a_replaced_starter_is_not_called_model_written(load, ask_store):
    load("starter", "subject,predicate,object\n泰山,海拔,1545米\n")
    assert ask_store("泰山的海拔是多少").answer == "泰山的海拔：1545米。"


def test_sources_that_disagree_are_both_shown(load, ask_store):
    load("survey", "subject,predicate,object\n泰山,海拔,1532.7米\n")
    load("atlas", "subject,predicate,object\n泰山,海拔,1545米\n")
    answer = ask_store("泰山的海拔是多少").answer
    assert "1532.7米（来源：survey）" in answer
    assert "1545米（来源：atlas）" in answer
    assert "模型编写" not in answer


def test_scope_follows_the_graph(load, ask_store):
    load("facts", "subject,predicate,object\n黄山,门票,190元\n黄山,海拔,1864米\n")
    assert ask_store("黄山门票多少钱").values == ["190元"]


def test_quotes_and_cypher_in_a_name_stay_text(load, ask_store):
    name = "x'}) DETACH DELETE n //"
    load("facts", f"subject,predicate,object\n{name},硬度,3\n石英,硬度,7\n")
    reply = ask_store(f"{name}的硬度是多少")
    assert reply.values == ["3"]
    assert not any("DELETE" in query.cypher for query in reply.queries)
    assert ask_store("石英的硬度是多少").values == ["7"]


def test_an_empty_store_refuses(ask_store):
    assert ask_store("石英的硬度是多少").status in ("unknown_entity", "out_of_scope")
