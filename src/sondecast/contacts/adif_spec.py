"""Check modes and fields against ADIF 3.1.6.

The fields listed here are those that are only carried from a log to the export.
"""

import re

from sondecast.contacts.bands import BANDS

KINDS_OF_MODE = {"PH": "SSB", "RY": "RTTY", "DG": None}
"""Cabrillo has only kinds: voice, and two for the digital modes. Each with ADIF's nearest mode."""

_VOICE = {"PH", "SSB", "USB", "LSB", "FM", "AM"}
_WITHOUT_SUBMODES = (
    *("AM", "ARDOP", "ATV", "CLO", "CONTESTI", "FAX", "FM", "FSK441", "FT8", "JT44", "JT6M"),
    *("MSK144", "MT63", "PKT", "PSK2K", "Q15", "RTTYM", "SSTV", "T10", "V4", "VOI", "WINMOR"),
    "WSPR",
)
_SUBMODES = {
    "CHIP": r"CHIP\d+",
    "CW": r"PCW",
    "DIGITALVOICE": r"C4FM|DMR|DSTAR|FREEDV|M17",
    "DOMINO": r"DOM(?:-M|\d+|INOEX|INOF)",
    "DYNAMIC": r"VARA .+",
    "FSK": r"SCAMP_(?:FAST|V?SLOW)",
    "HELL": r"(?:FM|FSK|PSK|SLOW)HELL|HELLX?\d+|FSKH\d+|HFSK",
    "ISCAT": r"ISCAT-[AB]",
    "JT4": r"JT4[A-G]",
    "JT65": r"JT65[A-C]2?",
    "JT9": r"JT9(?:-\d+|[A-H](?: FAST)?)",
    "MFSK": r"FSQCALL|FST4W?|FT[24]|JS8|JTMS|MFSK\d+L?|Q65",
    "MTONE": r"SCAMP_OO(?:_SLW)?",
    "OLIVIA": r"OLIVIA \d+/\d+",
    "OPERA": r"OPERA-(?:BEACON|QSO)",
    "PAC": r"PAC[234]",
    "PAX": r"PAX2",
    "PSK": r"[8Q]?PSK(?:AM|FEC)?\d+\w*|FSK31|SIM31",
    "QRA64": r"QRA64[A-E]",
    "ROS": r"ROS-(?:EME|HF|MF)",
    "RTTY": r"ASCI",
    "SSB": r"[LU]SB",
    "THOR": r"THOR(?:-M|\d+(?:X\d)?)",
    "THRB": r"THRBX\d?|THROB\d",
    "TOR": r"AMTORFEC|GTOR|NAVTEX|SITORB",
}

_NAMES_BY_VALUE = {
    r"(?s).*": """
        ADDRESS ARRL_SECT AWARD_GRANTED AWARD_SUBMITTED CHECK CLASS CNTY CNTY_ALT CONTACTED_OP
        CONTEST_ID COUNTRY CREDIT_GRANTED CREDIT_SUBMITTED DARC_DOK EMAIL EQ_CALL MORSE_KEY_INFO
        MS_SHOWER MY_ANTENNA MY_ARRL_SECT MY_CITY MY_CNTY MY_CNTY_ALT MY_COUNTRY MY_DARC_DOK
        MY_MORSE_KEY_INFO MY_NAME MY_POSTAL_CODE MY_POTA_REF MY_RIG MY_SIG MY_SIG_INFO MY_SOTA_REF
        MY_STATE MY_STREET MY_USACA_COUNTIES MY_WWFF_REF NAME NOTES OPERATOR OWNER_CALLSIGN PFX
        POTA_REF PRECEDENCE PUBLIC_KEY QSLMSG QSLMSG_RCVD QSL_VIA QTH REGION RIG SAT_MODE SAT_NAME
        SIG SIG_INFO SKCC SOTA_REF SRX_STRING STATE STX_STRING USACA_COUNTIES WEB WWFF_REF""",
    r"(?:19[3-9]|20\d)\d(?:0[1-9]|1[012])(?:0[1-9]|[12]\d|3[01])": """
        CLUBLOG_QSO_UPLOAD_DATE DCL_QSLRDATE DCL_QSLSDATE EQSL_QSLRDATE EQSL_QSLSDATE
        HAMLOGEU_QSO_UPLOAD_DATE HAMQTH_QSO_UPLOAD_DATE HRDLOG_QSO_UPLOAD_DATE LOTW_QSLRDATE
        LOTW_QSLSDATE QRZCOM_QSO_DOWNLOAD_DATE QRZCOM_QSO_UPLOAD_DATE QSLRDATE QSLSDATE
        QSO_DATE_OFF""",
    r"(?:[01]\d|2[0-3])(?:[0-5]\d){1,2}": "TIME_OFF",
    r"\d+(?:\.\d*)?": "AGE ANT_AZ A_INDEX FREQ_RX MAX_BURSTS RX_PWR",
    r"-?\d+(?:\.\d*)?": "ANT_EL",
    r"\d+": "DXCC K_INDEX MY_DXCC NR_BURSTS NR_PINGS SFI SRX STX",
    r"0*[1-9]\d*": """
        CQZ FISTS FISTS_CC IOTA_ISLAND_ID ITUZ MY_CQ_ZONE MY_FISTS MY_IOTA_ISLAND_ID MY_ITU_ZONE
        TEN_TEN UKSMG""",
    r"[YN]": "FORCE_INIT QSO_RANDOM SILENT_KEY SWL",
    r"[YNM]": """
        CLUBLOG_QSO_UPLOAD_STATUS HAMLOGEU_QSO_UPLOAD_STATUS HAMQTH_QSO_UPLOAD_STATUS
        HRDLOG_QSO_UPLOAD_STATUS QRZCOM_QSO_UPLOAD_STATUS""",
    r"[YNRI]": "DCL_QSL_RCVD EQSL_QSL_RCVD LOTW_QSL_RCVD QSL_RCVD",
    r"[YNRQI]": "DCL_QSL_SENT EQSL_QSL_SENT LOTW_QSL_SENT QSL_SENT",
    r"[BDE]": "QSL_RCVD_VIA QSL_SENT_VIA",
    r"[YNI]": "QRZCOM_QSO_DOWNLOAD_STATUS",
    r"[YNU]": "EQSL_AG",
    r"[YN?]|NIL": "QSO_COMPLETE",
    r"[GOSL]": "ANT_PATH",
    r"NA|SA|EU|AF|OC|AS|AN": "CONT",
    r"(?:NA|SA|EU|AF|OC|AS|AN)-\d{3}": "IOTA MY_IOTA",
    r"SK|SS|BUG|FAB|SP|DP|CPU": "MORSE_KEY_TYPE MY_MORSE_KEY_TYPE",
    r"AS|AUE|AUR|BS|ECH|EME|ES|F2|FAI|GWAVE|INTERNET|ION|IRL|LOS|MS|RPT|RS|SAT|TEP|TR": "PROP_MODE",
    "|".join(re.escape(band.adif_name) for band in BANDS.values()): "BAND_RX",
}
_VALUES = {
    name: re.compile(value, re.ASCII | re.IGNORECASE)
    for value, names in _NAMES_BY_VALUE.items()
    for name in names.split()
}
_APPLICATIONS_OWN = re.compile(r"APP_[A-Z0-9-]+_[\w-]+", re.ASCII)


def kind_of_mode(mode: str) -> str:
    """Return Cabrillo's kind of a mode: ``CW``, ``PH`` for voice, or ``DG`` for digital."""
    return mode if mode == "CW" else "PH" if mode in _VOICE else "DG"


def adif_mode(mode: str, submode: str | None) -> tuple[str | None, str | None]:
    """Return a valid ``MODE`` for what was logged, if there is one, and its ``SUBMODE``."""
    if mode in _WITHOUT_SUBMODES or mode in _SUBMODES:
        return mode, submode
    if mode in KINDS_OF_MODE:
        return KINDS_OF_MODE[mode], submode
    parent = next((name for name, its in _SUBMODES.items() if re.fullmatch(its, mode)), None)
    # An MFSK contact is kept under its submode, of which new ones appear between editions.
    parent = parent or ("MFSK" if mode == submode else None)
    return parent, submode or (parent and mode)


def is_valid(name: str, value: str) -> bool:
    """Return whether an ``.adi`` file may have this field. Long lists, as of counties, all pass."""
    if name in _VALUES:
        return bool(_VALUES[name].fullmatch(value))
    return bool(_APPLICATIONS_OWN.fullmatch(name))
