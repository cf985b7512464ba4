import pytest

from sondecast.errors import InputError
from tests.sites.support import names, places

RIDGE = [("Ridge", 48.5, -8.25)]


@pytest.mark.parametrize(
    "text",
    [
        "name,lat,lon\nRidge,48.5,-8.25",
        "Name\tLatitude\tLongitude\r\nRidge\t48.5\t-8.25\r\n",
        "LON|LAT|SITE\r-8.25|48.5|Ridge\r",
        "| name | lat | lon |\n|---|---|---|\n| Ridge | 48.5 | -8.25 |\n",
        "Startplatz;Breitengrad;Längengrad\nRidge;48,5;-8,25\n",
        'Nom du site,Latitude (°),Longitude (°)\nRidge,"48,5","−8,25"\n',
        "Nombre;Latitud;Longitud\nRidge;48,5;-8,25\n",
        "siteName,launch_lat,launch_lng,landing_lat,landing_lng\nRidge,48.5,-8.25,1,2\n",
        "X,Y,Name\n-8.25,48.5,Ridge\n",
        "Location,Lat,Lon\nRidge,48.5,-8.25\n",
        "Place,Name,Lat,Lon\nTown,Ridge,48.5,-8.25\n",
        "sep=:\nname:lat:lon\nRidge:48.5:-8.25\n",
        "Club launches,,\n,,\nname,lat,lon\n,,\n\nRidge,48.5,-8.25,,\nname,lat,lon\n",
        "Sites, coordinates\nname;lat;lon\nRidge;48.5;-8.25\n",
        "# name,lat,lon\n# closed:\n#Dune,1,2\nRidge,48.5,-8.25\n\x1a",
        'name, lat, lon, notes\n "Ridge" , 48.5 , -8.25, "two\n# lines"\n',
        "name,lat (N),lon (W)\nRidge,48.5,8.25\n",
        "name,lat,N/S,lon,E/W\nRidge,48.5,N,8.25,W\n",
        "name,lat deg,lat min,lon deg,lon min\nRidge,48,30,-8,15\n",
        "name,lat,lon\n,deg N,deg W\nRidge,48.5,8.25\n",
        'name,"lat, lon"\nRidge,"48.5, -8.25"\n',
        "name;lon/lat\nRidge;-8.25 48.5\n",
        "WKT,name\nPOINT (-8.25 48.5),Ridge\n",
    ],
)
def test_one_launch_reads_the_same_however_the_table_is_laid_out(read, text):
    assert places(read(text)) == RIDGE


@pytest.mark.parametrize(
    ("latitude", "longitude"),
    [
        ("-33.5125", "-70.255"),
        ("33.5125 S", "70.255 W"),
        ("S33,5125°", "w70,255°"),
        ("33.5125 South", "70.255 West"),
        ("33°30.75'S", "70°15.3'W"),
        ("S 33 30.750", "W 070 15.300"),
        ("33°30'45\"S", "70°15'18\"W"),
        ("33º 30′ 45″ S", "70˚ 15’ 18’’ W"),
        ("33 deg 30' 45.0\" S", "70d15m18 W"),
        ("-33:30:45", "-70:15:18"),
        ("3330.750S", "07015.300W"),
        ("333045S", "0701518W"),
        ("-3.35125E+01", "289.745"),
    ],
)
def test_every_notation_gives_the_same_place_in_two_columns_or_one(read, latitude, longitude):
    expected = [("Ridge", -33.5125, -70.255)]
    assert places(read(f"name|lat|lon\nRidge|{latitude}|{longitude}")) == expected
    if "E+" not in latitude:
        for between in (", ", " ", ";"):
            assert places(read(f"name|GPS\nRidge|{latitude}{between}{longitude}")) == expected


def test_the_sign_of_zero_degrees_applies_to_the_minutes(read):
    assert read("name,lat,lon\nDyke,50 54,-0 12")[0].longitude == -0.2


def test_hemisphere_letters_overrule_the_order_in_one_column(read):
    assert places(read("name;position\nRidge;8.25W 48.5N")) == RIDGE


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("Ridge,north,8", "'north' is not a latitude; write it like"),
        ("Ridge,nan,8", "'nan' is not a latitude"),
        ("Ridge,,8", "no latitude; give one like"),
        ("Ridge,-117.3,49.4", "'-117.3' is not within.*swapped"),
        ("Ridge,8.2E,48.5N", "'8.2E' is not a latitude.*swapped"),
        ("Ridge,5401234,447123", "'5401234'.*WGS 84"),
        ("Ridge,48 75.0,8", "'48 75.0'.*up to 60"),
        ("Ridge,48.5 30,8", "'48.5 30'.*whole degrees"),
        ("Ridge,-48.5 S,8", "'-48.5 S' has both a sign and"),
        ("Ridge,48.5,8.2 O", "Ost or Ouest; write E or W"),
        ("Ridge,0,0", "no position"),
        (",48.5,8.25", "no name; give it one"),
        ("Ridge,48,5,8,25", "'Ridge,48,5,8,25'.*put quotes"),
        ("Ridge, north,48.5,8.25,high,far", "put quotes"),
        ('"Ridge,48.5,8.25\n"Next",47,8', "quote that is not closed"),
        ("x" * 300 + ",48,8", "over 200 characters"),
    ],
)
def test_a_bad_row_names_its_file_line_value_and_fix(read, row, message):
    with pytest.raises(InputError, match=rf"launches.txt: line 5\b.*{message}"):
        read(f'Title\nname,lat,lon,a,b\nGood,47.1,8.1,"two\nlines"\n{row}\n')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Ridge,48.5,8.25\n", "no header.*name,latitude,longitude"),
        ("name,lat,easting\nRidge,48,8", "line 1.*no longitude column"),
        ("lat,lon\n48,8", "no name column"),
        ("name,lat,lon,Latitude\nRidge,48,8,47", "both 'lat' and 'Latitude'"),
        ("name;coordinates\nRidge;48,76", "not clearly a latitude and a longitude"),
        ("name,lat,lon\n", "lists no launch"),
        (" \n", "empty"),
    ],
)
def test_a_table_that_leaves_doubt_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Stöckerkopf", "Peñalara", "Vågå", "Sainte-Hélène"])
def test_accents_survive_and_a_guessed_encoding_is_mentioned(read, caplog, encoding, name):
    assert names(read(f"name,lat,lon\n{name},48°30',8°15'\n".encode(encoding))) == [name]
    assert ("save it as UTF-8" in caplog.text) == (encoding == "cp1252")


def test_valid_utf8_is_never_taken_for_a_code_page(read):
    sites = read("name,lat,lon\nIdahoPk.,49.9738,−117.34437\nÖ陵覆挥棒,48,8\n")
    assert places(sites) == [("IdahoPk.", 49.9738, -117.34437), ("Ö陵覆挥棒", 48, 8)]


def test_a_launch_keeps_its_height_directions_and_limits(read):
    (site,) = read(
        "name,lat,lon,Elevation_ft,Wind directions,Max wind (km/h),maxGustKt\n"
        'Ridge,48.5,8.25,"5,000",SW-W,18,10 m/s'
    )
    assert (site.launch_height_m, site.wind_sectors) == (1524, ((225, 270),))
    assert (site.max_wind_mps, site.max_gust_mps) == (pytest.approx(5), 10)


def test_german_headings_settle_the_letter_o_and_the_thousands_point(read):
    (site,) = read("Name;Breite;Länge;Höhe [m ü. M.];Startrichtung\nRidge;48,5;8,25;1.200;NO-O")
    assert (site.launch_height_m, site.wind_sectors) == (1200, ((45, 90),))


def test_directions_may_be_in_two_columns(read):
    (site,) = read("name,lat,lon,wind from,wind to\nRidge,48.5,8.25,350,40")
    assert site.wind_sectors == ((350, 40),)


def test_blank_extras_are_unknown_and_not_zero(read):
    (site,) = read("name,lat,lon,height (m),wind,max wind,gusts\nRidge,48.5,8.25,n/a,?,-")
    assert (site.launch_height_m, site.wind_sectors, site.max_wind_mps) == (None, (), None)


def test_a_height_with_no_unit_is_left_out_with_a_warning(read, caplog):
    assert read("name,lat,lon,altitude\nRidge,48.5,8.25,2100")[0].launch_height_m is None
    assert "'2100' (line 2) could be metres or feet" in caplog.text


def test_a_wind_column_that_is_not_understood_is_mentioned(read, caplog):
    read("name,lat,lon,wind top,window\nRidge,48.5,8.25,20,x")
    assert len(caplog.records) == 1
    assert "'wind top' is not read" in caplog.text


@pytest.mark.parametrize(
    ("headings", "values", "message"),
    [
        ("max wind", "20", "'20' needs a unit"),
        ("wind", "20", "direction or a speed"),
        ("max wind kt,max gust kt", "15,5", "below the wind limit"),
        ("time zone", "Europe/Zurik", "did you mean Europe/Zurich"),
        ("slug", "Red Hill", "like red-hill"),
    ],
)
def test_a_doubtful_extra_is_an_error(read, headings, values, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        read(f"name,lat,lon,{headings}\nRidge,48.5,8.25,{values}")


def test_columns_about_the_landing_or_the_least_wind_are_not_the_launchs(read):
    (site,) = read(
        "Site,Lat (landing),Lat,Lon,Height (m AGL),Takeoff (m),Wind (min km/h),Wind (max km/h)\n"
        "Ridge,47,48.5,8.25,300,900,9,36"
    )
    assert (site.latitude, site.launch_height_m) == (48.5, 900)
    assert site.max_wind_mps == pytest.approx(10)


def test_units_may_have_a_row_of_their_own(read):
    (site,) = read("name,lat,lon,height,max wind\n,-,-,[ft],m/s\nRidge,48.5,8.25,5000,7")
    assert (site.launch_height_m, site.max_wind_mps) == (1524, 7)
