import io
import zipfile

CUP_HEADER = "name,code,country,lat,lon,elev,style,rwdir,rwlen,freq,desc\n"


def places(sites):
    return [(site.name, site.latitude, site.longitude) for site in sites]


def names(sites):
    return [site.name for site in sites]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as writer:
        for name, content in members.items():
            writer.writestr(name, content)
    return archive.getvalue()
