"""What the demo shop sells. Each shelf is a taste, and starts with its best sellers."""

import re
from typing import NamedTuple

_DEPARTMENTS = {
    "Coffee": {
        "Espresso": """Espresso Machine, Burr Grinder, Milk Frothing Jug, Steel Tamper,
            Dark Roast Beans, Knock Box, Demitasse Cups, Bottomless Portafilter, Moka Pot,
            Tamping Mat, Puck Screen, Descaling Powder""",
        "Filter": """Pour-Over Dripper, Gooseneck Kettle, Paper Filters, Brewing Scale,
            Light Roast Beans, Glass Carafe, Hand Grinder, French Press, Cold Brew Jar,
            Bean Canister, Travel Mug, Cupping Spoons""",
    },
    "Kitchen": {
        "Baking": """Sourdough Starter Kit, Dutch Oven, Proofing Basket, Bread Knife,
            Dough Scraper, Stand Mixer, Loaf Tin, Baking Stone, Rolling Pin, Cooling Rack,
            Rye Flour, Pastry Brush""",
        "Cooking": """Cast Iron Skillet, Chef Knife, Carbon Steel Wok, Oak Chopping Board,
            Whetstone, Pepper Mill, Mortar and Pestle, Meat Thermometer, Stockpot,
            Bamboo Steamer, Citrus Zester, Linen Apron""",
    },
    "Outdoors": {
        "Camping": """Two-Person Tent, Down Sleeping Bag, Camp Stove, Sleeping Mat,
            Storm Lantern, Folding Chair, Enamel Plates, Cool Box, Hammock, Fire Steel,
            Rain Tarp, Titanium Pegs""",
        "Hiking": """Hiking Boots, Daypack, Merino Socks, Trekking Poles, Rain Shell,
            Head Torch, Water Filter, Baseplate Compass, Gaiters, Map Case, Sun Hat,
            Blister Kit""",
    },
    "Sport": {
        "Cycling": """Road Helmet, Bike Lights, Floor Pump, Padded Shorts, Saddle Bag,
            Chain Oil, Puncture Kit, Bike Computer, Pannier Rack, Bottle Cage, Bar Tape,
            Repair Stand""",
        "Running": """Running Shoes, GPS Watch, Foam Roller, Hydration Vest, Energy Gels,
            Reflective Jacket, Heart Rate Strap, Compression Sleeves, Race Belt, Soft Flask,
            Trail Spikes, Massage Ball""",
    },
    "Music": {
        "Vinyl": """Belt-Drive Turntable, Bookshelf Speakers, Record Brush, Phono Preamp,
            Record Crate, Open-Back Headphones, Spare Stylus, Inner Sleeves, Cork Slipmat,
            Stereo Amplifier, Speaker Stands, Record Clamp""",
        "Guitar": """Acoustic Guitar, Clip-On Tuner, Bronze Strings, Capo, Practice Amp,
            Leather Strap, Overdrive Pedal, Guitar Stand, Metronome, Chord Book, Gig Bag,
            Glass Slide""",
    },
    "Garden": {
        "Houseplants": """Monstera, Terracotta Pots, Brass Mister, Snake Plant, Grow Light,
            Moss Pole, Plant Food, Hanging Planter, Moisture Meter, Boston Fern,
            Propagation Vases, Orchid Bark""",
        "Vegetables": """Raised Bed, Tomato Seeds, Hand Trowel, Watering Can, Secateurs,
            Compost Bin, Seed Trays, Garden Gloves, Cold Frame, Bean Poles, Kneeling Pad,
            Harvest Basket""",
    },
    "Art": {
        "Painting": """Watercolour Set, Sable Brushes, Cotton Paper, Table Easel,
            Gouache Tubes, Porcelain Palette, Masking Fluid, Stretched Canvas, Palette Knife,
            Brush Roll, Colour Wheel, Water Brush""",
        "Writing": """Fountain Pen, Dotted Notebook, Blue-Black Ink, Mechanical Pencil,
            Letter Paper, Pen Case, Italic Nib, Wax Seal, Desk Blotter, Brass Ruler,
            Weekly Planner, Index Cards""",
    },
    "Games": {
        "Tabletop": """Walnut Chess Set, Backgammon Board, Playing Cards, Dice Set, Go Stones,
            Chess Clock, Dominoes, Cribbage Board, Card Sleeves, Dice Tray, Mahjong Tiles,
            Score Pads""",
        "Puzzles": """Lighthouse Jigsaw, Speed Cube, Puzzle Mat, Cryptic Crosswords,
            World Map Jigsaw, Sorting Trays, Puzzle Box, Sudoku Book, Tangram, Marble Maze,
            Wire Puzzles, Logic Riddles""",
    },
}


class Product(NamedTuple):
    title: str
    department: str
    shelf: str
    place: int

    @property
    def item_id(self) -> str:
        return self.title.lower().replace(" ", "-")


PRODUCTS = [
    Product(title, department, shelf, place)
    for department, shelves in _DEPARTMENTS.items()
    for shelf, titles in shelves.items()
    for place, title in enumerate(re.split(r",\s+", titles))
]
