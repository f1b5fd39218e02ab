"""The kernel model's constants, set by validation within the design sets' training rows."""

# ---- Inputs
SEGMENTS = 24  # of a warp: enough to single out a spike, few enough to learn from small blocks
COARSE_SEGMENTS = 6  # a smooth layer of the warp, which moves neighbouring segments together
MOST_MIXED = 64  # numbers that a Matérn column may rotate; the rotation grows as their square
WORD_COLUMNS, WORD_FILL = 100, 0.1  # more columns than this, each this empty, are a bag of words
LEAST_GAPS = 5  # fewer gaps than this in a column cannot teach what a gap means
JITTER = 2e-5  # of a row's prior variance: what a single-precision factorisation needs

# ---- Learning
BLOCK_ROWS = 256  # a step costs their cube, and smaller blocks misjudge the noise
LOCALITY = 4  # the higher, the more blocks are as dense as the data, which is what a solve sees
POOL_ROWS = 30_000  # searched for a block's rows, so that a step's cost does not grow with the data
STEPS = 250  # of the shaped stage on many rows; fewer rows would overfit, and get a share
LEARNING_RATE = 0.1  # parameters are logarithms, so a step moves each by about a tenth
# Of the leave-one-out loss beside the evidence, which alone overfits classes. Few rows blur it.
LOSS_WEIGHT, LOSS_WEIGHT_ON_FEW_ROWS = 4.0, 2.0
NO_NOISE = 0.002  # of the targets' variance: a prior with less has explained the classes away
LEAST_GAIN = 0.001  # of the held-out loss, for a column of Z to stay

# ---- Validation
FEW_ROWS, FOLDS = 4000, 3  # up to here every row is held out, in one of these folds
MOST_HELD_OUT = 6000  # of more rows: enough for a few weights and a calibration
LEAST_GROUPED = 0.05  # with a smaller share of the rows in groups, new groups are like new rows
MANY_GROUPED, LEAST_GROUPS = 0.2, 10  # from this share and number on, groups shape the learning too
MANY_GROUPS = 20  # fewer held-out groups cannot weigh the members afresh
CUTS = (0.5, 0.65, 0.8)  # the shares of the rows that come before each cut in time

# ---- Solving and blending
CELL_ROWS, CELL_OVERLAP = 1400, 3.5  # level with an exact solve on most tables, in linear time
MANY_LEVELS = 60  # inducing points cannot cover more, so each level gets an exact effect
FEW_GRADES = 12  # up to here grades are also fitted as plain classes; more are like a quantity
MOST_LOGIT = 5.0  # of a pilot: beyond it, one surprising row would get a huge working target
EVENNESS = 15.0  # the precision of the members' weights about equal ones, for when rows are few
TRUST = 1.0  # in a few draws, such as stretches of time, beside the weights expected before them
LEAST_WEIGHT = 0.03  # a member with less is not worth its solve or its time to predict

# ---- Uncertainty
NEIGHBOURS = 32  # rows that a prediction's variance is conditioned on; more barely lower it
DONORS = 8  # rows whose values stand in for a gap that the fit never saw
