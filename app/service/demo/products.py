"""What the demo shop sells.

Each shelf is a taste. It starts with its best sellers and ends with a new arrival. A number is a
price, and a star marks what gets used up.
"""

import re
from typing import NamedTuple

_DEPARTMENTS = {
    "Coffee": {
        "Espresso": """Espresso Machine 449, Burr Grinder 139, Milk Frothing Jug 16,
            Steel Tamper 24, Dark Roast Beans 12*, Knock Box 22, Demitasse Cups 19,
            Bottomless Portafilter 45, Moka Pot 32, Tamping Mat 11, Puck Screen 9,
            Descaling Powder 7*, Lever Espresso Press 189""",
        "Filter": """Pour-Over Dripper 24, Gooseneck Kettle 69, Paper Filters 6*, Brewing Scale 49,
            Light Roast Beans 14*, Glass Carafe 21, Hand Grinder 59, French Press 34,
            Cold Brew Jar 26, Bean Canister 23, Travel Mug 19, Cupping Spoons 12,
            Copper Pour-Over Dripper 42""",
    },
    "Kitchen": {
        "Baking": """Sourdough Starter Kit 22, Dutch Oven 119, Proofing Basket 17, Bread Knife 39,
            Dough Scraper 6, Stand Mixer 329, Loaf Tin 14, Baking Stone 42, Rolling Pin 16,
            Cooling Rack 11, Rye Flour 4*, Pastry Brush 5, Oval Proofing Basket 19""",
        "Cooking": """Cast Iron Skillet 45, Chef Knife 89, Carbon Steel Wok 52,
            Oak Chopping Board 38, Whetstone 29, Pepper Mill 27, Mortar and Pestle 25,
            Meat Thermometer 18, Stockpot 64, Bamboo Steamer 17, Citrus Zester 12, Linen Apron 28,
            Cast Iron Griddle 55""",
    },
    "Outdoors": {
        "Camping": """Two-Person Tent 229, Down Sleeping Bag 179, Camp Stove 49, Sleeping Mat 65,
            Storm Lantern 28, Folding Chair 44, Enamel Plates 18, Cool Box 59, Hammock 54,
            Fire Steel 9, Rain Tarp 39, Titanium Pegs 16, One-Person Tent 169""",
        "Hiking": """Hiking Boots 149, Daypack 69, Merino Socks 17, Trekking Poles 59,
            Rain Shell 129, Head Torch 34, Water Filter 39, Baseplate Compass 22, Gaiters 29,
            Map Case 12, Sun Hat 24, Blister Kit 8*, Hiking Sandals 79""",
    },
    "Sport": {
        "Cycling": """Road Helmet 79, Bike Lights 35, Floor Pump 39, Padded Shorts 59,
            Saddle Bag 22, Chain Oil 8*, Puncture Kit 6, Bike Computer 149, Pannier Rack 42,
            Bottle Cage 11, Bar Tape 18, Repair Stand 99, Commuter Helmet 65""",
        "Running": """Running Shoes 119, GPS Watch 219, Foam Roller 24, Hydration Vest 79,
            Energy Gels 15*, Reflective Jacket 69, Heart Rate Strap 55, Compression Sleeves 27,
            Race Belt 14, Soft Flask 16, Trail Spikes 45, Massage Ball 9,
            Trail Running Shoes 129""",
    },
    "Music": {
        "Vinyl": """Belt-Drive Turntable 279, Bookshelf Speakers 199, Record Brush 14,
            Phono Preamp 79, Record Crate 35, Open-Back Headphones 149, Spare Stylus 39,
            Inner Sleeves 12*, Cork Slipmat 16, Stereo Amplifier 249, Speaker Stands 69,
            Record Clamp 29, Direct-Drive Turntable 399""",
        "Guitar": """Acoustic Guitar 259, Clip-On Tuner 13, Bronze Strings 8*, Capo 15,
            Practice Amp 99, Leather Strap 32, Overdrive Pedal 75, Guitar Stand 19, Metronome 21,
            Chord Book 14, Gig Bag 45, Glass Slide 9, Travel Guitar 189""",
    },
    "Garden": {
        "Houseplants": """Monstera 34, Terracotta Pots 18, Brass Mister 16, Snake Plant 22,
            Grow Light 39, Moss Pole 11, Plant Food 7*, Hanging Planter 19, Moisture Meter 12,
            Boston Fern 17, Propagation Vases 21, Orchid Bark 6*, Variegated Monstera 79""",
        "Vegetables": """Raised Bed 89, Tomato Seeds 3*, Hand Trowel 14, Watering Can 26,
            Secateurs 32, Compost Bin 59, Seed Trays 9, Garden Gloves 11, Cold Frame 79,
            Bean Poles 13, Kneeling Pad 12, Harvest Basket 24, Chilli Seeds 3*""",
    },
    "Art": {
        "Painting": """Watercolour Set 42, Sable Brushes 36, Cotton Paper 18*, Table Easel 29,
            Gouache Tubes 27, Porcelain Palette 15, Masking Fluid 8, Stretched Canvas 12*,
            Palette Knife 7, Brush Roll 16, Colour Wheel 6, Water Brush 8,
            Pocket Watercolour Set 26""",
        "Writing": """Fountain Pen 58, Dotted Notebook 17*, Blue-Black Ink 11*,
            Mechanical Pencil 14, Letter Paper 13, Pen Case 26, Italic Nib 16, Wax Seal 19,
            Desk Blotter 22, Brass Ruler 15, Weekly Planner 21, Index Cards 5,
            Brass Fountain Pen 85""",
    },
    "Games": {
        "Tabletop": """Walnut Chess Set 95, Backgammon Board 69, Playing Cards 6, Dice Set 12,
            Go Stones 48, Chess Clock 39, Dominoes 18, Cribbage Board 24, Card Sleeves 5*,
            Dice Tray 17, Mahjong Tiles 79, Score Pads 4*, Travel Chess Set 29""",
        "Puzzles": """Lighthouse Jigsaw 18, Speed Cube 14, Puzzle Mat 22, Cryptic Crosswords 9,
            World Map Jigsaw 24, Sorting Trays 15, Puzzle Box 32, Sudoku Book 7, Tangram 11,
            Marble Maze 27, Wire Puzzles 10, Logic Riddles 9, Night Sky Jigsaw 21""",
    },
}
# What people put in one order.
_KITS = """
    Espresso Machine, Burr Grinder, Steel Tamper, Dark Roast Beans
    Bottomless Portafilter, Puck Screen, Tamping Mat
    Pour-Over Dripper, Paper Filters, Glass Carafe, Light Roast Beans
    Sourdough Starter Kit, Proofing Basket, Rye Flour, Dough Scraper
    Chef Knife, Whetstone, Oak Chopping Board
    Carbon Steel Wok, Bamboo Steamer
    Two-Person Tent, Titanium Pegs, Rain Tarp
    Down Sleeping Bag, Sleeping Mat
    Camp Stove, Fire Steel, Enamel Plates
    Hiking Boots, Merino Socks, Blister Kit
    Baseplate Compass, Map Case
    Road Helmet, Bike Lights
    Floor Pump, Puncture Kit, Saddle Bag
    GPS Watch, Heart Rate Strap
    Hydration Vest, Soft Flask, Energy Gels
    Belt-Drive Turntable, Phono Preamp, Cork Slipmat, Record Brush
    Bookshelf Speakers, Speaker Stands, Stereo Amplifier
    Acoustic Guitar, Clip-On Tuner, Gig Bag, Bronze Strings
    Practice Amp, Overdrive Pedal
    Monstera, Moss Pole, Terracotta Pots, Plant Food
    Tomato Seeds, Seed Trays, Hand Trowel
    Watercolour Set, Sable Brushes, Cotton Paper
    Fountain Pen, Blue-Black Ink, Dotted Notebook
    Walnut Chess Set, Chess Clock
    Dice Set, Dice Tray
    Lighthouse Jigsaw, Puzzle Mat, Sorting Trays
"""
_BRANDS = {
    "Coffee": ("Slow Morning", "Crema Works", "Ninth Bar"),
    "Kitchen": ("Warm Hearth", "Crumb & Crust", "Plain Table"),
    "Outdoors": ("Far Ridge", "Tarn Supply", "Dry Pitch"),
    "Sport": ("Long Mile", "Headwind Lab", "Second Lap"),
    "Music": ("Side B", "Low Hum", "Open Chord"),
    "Garden": ("Green Sill", "Loam & Leaf", "Late Frost"),
    "Art": ("Wet Edge", "Wide Margin", "Ochre Room"),
    "Games": ("Rainy Sunday", "Last Piece", "Even Odds"),
}


class Product(NamedTuple):
    item_id: str
    title: str
    department: str
    shelf: str
    place: int
    brand: str
    price: int
    is_refill: bool
    is_new: bool


def _shelf(department: str, shelf: str, listing: str) -> list[Product]:
    entries, brands = re.findall(r"(\w[^,\d]*) (\d+)(\*?)", listing), _BRANDS[department]
    return [
        Product(
            item_id=title.lower().replace(" ", "-"),
            title=title,
            department=department,
            shelf=shelf,
            place=place,
            brand=brands[place % len(brands)],
            price=int(price),
            is_refill=bool(star),
            is_new=place == len(entries) - 1,
        )
        for place, (title, price, star) in enumerate(entries)
    ]


PRODUCTS = [
    product
    for department, shelves in _DEPARTMENTS.items()
    for shelf, listing in shelves.items()
    for product in _shelf(department, shelf, listing)
]
ESTABLISHED = [product for product in PRODUCTS if not product.is_new]
NEW_ARRIVALS = [product for product in PRODUCTS if product.is_new]

_BY_TITLE = {product.title: product for product in PRODUCTS}
_kits = [
    [_BY_TITLE[title] for title in kit.strip().split(", ")] for kit in _KITS.strip().split("\n")
]
GOES_WITH = {one: [other for other in kit if other != one] for kit in _kits for one in kit}
