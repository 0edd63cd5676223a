"""A module for each publisher's layout."""

from polytrait.datasets.readers import casia_finger, casia_gait, casia_palm, fei, folder, iam, put, utiris
from polytrait.datasets.readers.base import Reader
from polytrait.traits import TRAITS

READERS = {
    "fei": Reader(fei.read, ("face",), "1-01.jpg to 1-14.jpg"),
    "utiris": Reader(utiris.read, ("eye", "iris"), "IMG_001_L_1.JPG or Img_001_L_1.bmp"),
    "casia-finger": Reader(
        casia_finger.read, ("right-finger", "left-finger"), "000_L0_0.bmp to 000_R3_4.bmp"
    ),
    "iam": Reader(iam.read, ("handwriting",), "a01-000u-00-00.png, and two forms a writer"),
    "casia-palm": Reader(casia_palm.read, ("palm",), "0001/0001_m_l_01.jpg"),
    "casia-gait": Reader(casia_gait.read, ("gait",), "fyc-00_1-001.png or 001-nm-01-090-001.png"),
    "put": Reader(put.read, ("vein",), "W_o001_L_S1_Nr1.bmp, in two series or more"),
    "folder": Reader(folder.read, TRAITS, "<person>/<files>, two or more a person"),
}
