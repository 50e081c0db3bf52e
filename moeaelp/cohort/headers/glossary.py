"""Words that headers use in other languages, with the English that the vocabulary knows."""

import re
import unicodedata

_ENGLISH = {
    "preop": "prae op|praeop|praop|praoperativ|praeoperativ|preoperativ|preoperatoria"
    "|preoperatorio|preoperatoire|preoperatief|до операции|術前|术前|수술전|술전",
    "postop": "postoperativ|postoperative|postoperatoria|postoperatorio|postoperatoire"
    "|post operatoria|post operatorio|post operatoire|pos operatoria|pos operatorio|pos op"
    "|postoperatief|postoperatieve|после операции|術後|术后|수술후|술후",
    "months": "monat|monate|monaten|mes|meses|mois|mese|mesi|maand|maanden|мес"
    "|ヶ月|か月|カ月|ヵ月|个月|個月|개월",
    "weeks": "woche|wochen|semana|semanas|semaine|semaines|settimane|weken|週間",
    "years": "jahre|anos|ans|anni|jaar|лет|歳|岁",
    "eye": "auge|seite|ojo|oeil|œil|olho|occhio|oog|oko|göz|глаз|左右|術眼|术眼|眼别|眼別",
    "right": "rechts|rechtes|derecho|droit|direito|destro|右眼|右|우안",
    "left": "links|linkes|izquierdo|gauche|esquerdo|sinistro|左眼|左|좌안",
    "age": "alter|edad|idade|età|leeftijd|wiek|yaş|возраст|年齢|年龄|年齡|나이|연령",
    "sex": "geschlecht|sexo|sexe|sesso|geslacht|płeć|cinsiyet|пол|性別|性别|성별",
    "surgeon": "operateur|chirurg|chirurgien|chirurgo|cirujano|cirurgião|хирург|術者|术者|執刀医",
    "axial length": "achslänge|achsenlänge|achslaenge|bulbuslänge|longitud axial|longueur axiale"
    "|comprimento axial|lunghezza assiale|aslengte|aksiyel uzunluk|пзо"
    "|眼軸長|眼軸|眼轴长度|眼轴长|眼轴|안축장",
    "acd": "vkt|vorderkammertiefe|profundidad de cámara anterior|profundidad cámara anterior"
    "|profondeur de chambre antérieure|profondeur chambre antérieure|profondità camera anteriore"
    "|profundidade da câmara anterior|voorste oogkamerdiepte|гпк|前房深度|前房深|전방깊이",
    "lens thickness": "linsendicke|grosor del cristalino|espesor del cristalino|lensdikte"
    "|épaisseur du cristallin|espessura do cristalino|spessore del cristallino"
    "|толщина хрусталика|水晶体厚|晶状体厚度|晶体厚度|수정체두께",
    "cct": "hornhautdicke|pachymetrie|paquimetría|pachimetria|цтр"
    "|中心角膜厚|中央角膜厚度|角膜厚度|角膜厚|각막두께",
    "wtw": "weiß zu weiß|hornhautdurchmesser|blanco blanco|blanco a blanco|blanc à blanc"
    "|角膜横径|角膜径|角膜直径|白到白",
    "corneal radius": "hornhautradius|角膜曲率半径",
    "keratometry": "keratometrie|queratometría|ceratometria|cheratometria|角膜屈折力|角膜曲率",
    "flat": "flach|plana|plat|弱主経線|弱主|弱|平坦",
    "steep": "steil|curva|cambré|強主経線|強主|強|陡峭",
    "mean": "mittel|mittelwert|media|medio|moyen|moyenne|平均",
    "index": "indice|brechungsindex|屈折率|折射率",
    "iol": "lio|lente|linse|lentille|иол|眼内レンズ|人工晶状体|人工晶体|인공수정체",
    "implanted": "implantiert|implantierte|implantada|implantado|implanté|implantée|impiantata"
    "|挿入|植入",
    "power": "stärke|staerke|brechkraft|potencia|poder|puissance|potere|sterkte|сила"
    "|度数|パワー|屈光力|도수",
    "iol power": "linsenstärke|晶体度数|晶状体度数",
    "model": "modell|modelo|modèle|modello|модель|モデル|型号",
    "constant": "konstante|constante|costante|定数|常数",
    "target": "ziel|objetivo|diana|cible|alvo|doel|目標|目标|狙い|预留|목표",
    "target refraction": "zielrefraktion|doelrefractie",
    "predicted": "erwartet|erwartete|prevista|previsto|prédite|予測|予想|预测|预期|예측",
    "error": "fehler|erreur|errore|erro|誤差|误差|오차",
    "refraction": "refraktion|refracción|refração|rifrazione|refractie|refrakcja|рефракция"
    "|屈折値|屈折|屈光度|굴절",
    "se": "sae|ee|es|sphärisches äquivalent|sph äquivalent|sph äq|equivalente esférico"
    "|équivalent sphérique|equivalente sferico|sferisch equivalent|сэ|сфероэквивалент"
    "|等価球面度数|等価球面値|等価球面|等效球镜度数|等效球镜度|等效球镜|구면대응치",
    "sphere": "sphäre|sphaere|esfera|esf|sfera|sfeer|сфера|球面度数|球面|球镜",
    "cylinder": "zylinder|zyl|cilindro|cil|cylindre|cilinder|цилиндр|円柱度数|円柱|乱視度数|柱镜",
    "axis": "achse|eje|axe|eixo|asse|ось|乱視軸|轴位|軸|轴",
}

# Chinese, Japanese and Korean, where a word is not told by the spaces around it.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_SCRIPT_CHANGE = re.compile(
    rf"(?<=[{_UNSPACED}])(?=[^ {_UNSPACED}])|(?<=[^ {_UNSPACED}])(?=[{_UNSPACED}])"
)


def without_accents(text: str) -> str:
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare)


_GLOSSARY = {
    foreign: english
    for english, words in _ENGLISH.items()
    for foreign in without_accents(words).casefold().split("|")
}
_LONGEST_FIRST = sorted(_GLOSSARY, key=len, reverse=True)
_UNSPACED_WORDS = [word for word in _LONGEST_FIRST if word[0] >= _UNSPACED[0]]
_SPACED_WORDS = [word for word in _LONGEST_FIRST if word[0] < _UNSPACED[0]]
_FOREIGN = re.compile(rf"\b(?:{'|'.join(_SPACED_WORDS)})\b|{'|'.join(_UNSPACED_WORDS)}")


def in_english(words: str) -> str:
    """Lower-case words without accents, with those of the glossary translated.

    >>> in_english("potencia lio"), in_english("oa術前角膜厚")
    ('power iol', 'oa preop cct')
    """
    words = _SCRIPT_CHANGE.sub(" ", words)
    return " ".join(_FOREIGN.sub(lambda word: f" {_GLOSSARY[word[0]]} ", words).split())
