# How each built-in table is made from its files. config/ says where the files come from.
#
#   files, read   the files, one below the other, and the keywords for pandas.read_csv
#   derive        the function in _derived.py that adds columns and drops rows
#   log           the column whose logarithm is the target
#   keep, drop    the inputs, or the columns that are none
#   categorical   numbers that are codes; text always is
#   factors       categories that name groups
#   task, exposure, group, time   the column with that role
#   date          the column that becomes the first input and the time, and orders the rows
#
# Rows otherwise keep the order of their files.

steel:
  files: [steel/SteelPlatesFaults_Clean.csv]
  derive: steel
  target: fault
  kind: classes

radon:
  files: [radon/srrs2.dat]
  read: {skipinitialspace: true, dtype: str}
  derive: radon
  target: log_activity
  kind: regression
  keep: [floor, room, basement, typebldg]
  task: county

adult:
  files: [adult/adult-train.csv, adult/adult-test.csv]
  read:
    names: [age, workclass, fnlwgt, education, education_num, marital, occupation, relationship,
            race, sex, capital_gain, capital_loss, hours, country, income]
    na_values: "?"
    skipinitialspace: true
  derive: adult
  target: income
  kind: classes

amazon:
  files: [amazon/train.csv]
  target: ACTION
  kind: classes
  drop: [ROLE_CODE]  # it repeats ROLE_TITLE
  categorical: [ROLE_ROLLUP_1, ROLE_ROLLUP_2, ROLE_TITLE, ROLE_FAMILY_DESC, ROLE_FAMILY]
  factors: [RESOURCE, MGR_ID, ROLE_DEPTNAME]

ames:
  files: [ames/ames.csv]
  read: {keep_default_na: false, na_values: ["", NA]}  # "None" is a kind of veneer
  target: price
  kind: regression
  drop: [Order, PID]
  categorical: [MS.SubClass]
  factors: [Neighborhood]

ausbi:
  files: [ausbi/ausautoBI8999.rda]
  target: AggClaim
  kind: regression
  drop: [AccDate, ReportDate, FinDate]  # they repeat the months

bank: &bank
  files: [bank/bank.csv]
  target: deposit
  kind: classes
  drop: [duration]  # a call's duration is known only once its outcome is

bemtpl97:
  files: [bemtpl97/beMTPL97.rda]
  target: nclaims
  kind: count
  drop: [id, claim, amount, average]  # the last three give the target away
  factors: [postcode]
  exposure: expo

bike: &bike
  files: [bike/bike.csv]
  target: cnt
  kind: regression
  drop: [instant, dteday]
  categorical: [season, weathersit]

california:
  files: [california/cal.housing.arff]
  log: medianHouseValue
  target: log_value
  kind: regression

chem97: &chem97
  files: [chem97/Chem97.csv]
  target: score
  kind: ordinal
  drop: [student, gcsecnt]
  factors: [lea, school]

credit_data:
  files: [credit_data/credit_data.csv]
  derive: credit_data
  target: bad
  kind: classes

datacar:
  files: [datacar/dataCar.rda]
  target: numclaims
  kind: count
  drop: [clm, claimcst0, X_OBSTAT_]  # the first two give the target away
  exposure: exposure

diamonds:
  files: [diamonds/diamonds.csv]
  log: price
  target: log_price
  kind: regression

docvis: &docvis
  files: [docvis/rwm5yr.csv]
  target: docvis
  kind: count
  drop: [hospvis, edlevel1, edlevel2, edlevel3, edlevel4]  # another outcome, and dummies
  factors: [id]

electricity: &electricity
  files: [electricity/elec.csv]
  target: class
  kind: classes

elevators:
  files: [elevators/elevators.arff]
  target: Goal
  kind: regression

flights: &flights
  files: [flights/flights.rda]
  derive: flights
  target: log_delay
  kind: regression
  # Only what was known before they left.
  keep: [month, day, weekday, sched_dep, distance, carrier, origin, dest, tailnum]
  factors: [carrier, dest, tailnum]

happiness:
  files: [happiness/happiness.csv]
  derive: happiness
  target: happy
  kind: ordinal
  # The target again, and dummies.
  drop: [vhappy, blackfemale, occattend, regattend, y94, y96, y98, y00, y02, y04, y06]
  factors: [region, reg16]

insteval:
  files: [insteval/InstEval.csv]
  target: y
  kind: ordinal
  factors: [s, d, dept]

kin40k:
  files: [kin40k/data.csv.gz]
  read: {names: [x0, x1, x2, x3, x4, x5, x6, x7, y]}
  target: y
  kind: regression

letter:
  files: [letter/letter.arff]
  target: class
  kind: classes

nlswork: &nlswork
  files: [nlswork/nlswork.csv]
  target: ln_wage
  kind: regression
  categorical: [race]
  factors: [idcode, occ_code, ind_code]

pol:
  files: [pol/pol.arff]
  target: foo
  kind: regression

salaries:
  files: [salaries/employee_salaries.zip]
  derive: salaries
  target: current_annual_salary
  kind: regression
  drop: [department_name, year_first_hired]  # they repeat other columns
  factors: [employee_position_title, division, department]

scotssec:
  files: [scotssec/ScotsSec.csv]
  target: attain
  kind: regression
  factors: [primary, second]

shoppers: &shoppers
  files: [shoppers/online_shoppers_intention.csv]
  read: {sep: ";", dtype: {Revenue: int}}
  target: Revenue
  kind: classes
  categorical: [OperatingSystems, Browser, Region, TrafficType]

shuttle:
  files: [shuttle/shuttle.csv]
  read: {names: [y, x0, x1, x2, x3, x4, x5, x6, x7, x8]}
  target: y
  kind: classes

# Tested on their latest rows. Here the time is not an input.
bank-forward: {<<: *bank, derive: in_file_order, time: time}
bike-forward: {<<: *bike, derive: in_file_order, time: time}
electricity-forward: {<<: *electricity, derive: in_file_order, time: time}
flights-forward: {<<: *flights, time: time}
shoppers-forward: {<<: *shoppers, derive: shoppers_by_month, time: time}

# Tested on new groups. The factor stays an input, whose every test value is new.
chem97-grouped: {<<: *chem97, group: school}
docvis-grouped: {<<: *docvis, group: id}
nlswork-grouped: {<<: *nlswork, group: idcode}

# The dated tables. Hours, weekdays and months are left out, for each method to derive.
anes:
  files: [anes/anes_partytherms.csv]
  derive: anes
  date: date
  target: party
  kind: classes
  drop: [uid, therm_dem, therm_gop, therm_bmp, mpti]  # feelings about the parties
  categorical: [race4, urbanism]
  factors: [stateabb]

beijing:
  files: [beijing/pollution.csv]
  derive: beijing
  date: date
  target: log_pm25
  kind: regression
  drop: ["No"]

computers:
  files: [computers/Computers.csv]
  derive: computers
  date: date
  log: price
  target: log_price
  kind: regression
  drop: [ads]

hotel_cancel:
  files: [hotel_cancel/INNHotelsGroup.csv]
  derive: hotel_cancel
  date: date
  target: cancelled
  kind: classes
  drop: [Booking_ID]

hotel_rates:
  files: [hotel_rates/hotel_rates.csv]
  read: {parse_dates: [arrival_date]}
  date: arrival_date
  target: avg_price_per_room
  kind: regression
  drop: [arrival_date_num, assigned_room_type, booking_changes]  # known only later
  factors: [agent, company, country]

rain_aus:
  files: [rain_aus/weatherAUS.RData]
  derive: rain_aus
  date: Date
  target: RainTomorrow
  kind: classes
  drop: [RISK_MM]  # tomorrow's rain
  factors: [Location]

sba_loans:
  files: [sba_loans/SBAcase.11.13.17.csv]
  derive: sba_loans
  date: date
  target: Default
  kind: classes
  # What is known at approval. A loan's term is left out, because it gives the outcome away.
  keep: [Bank, BankState, NAICS, NoEmp, NewExist, CreateJob, RetainedJob, UrbanRural, RevLineCr,
         LowDoc, GrAppv, SBA_Appv, Portion, zip3, franchise]
  categorical: [NAICS, NewExist, UrbanRural]
  factors: [Bank, zip3]

seoul_bike:
  files: [seoul_bike/SeoulBikeData.csv]
  read: {parse_dates: [Date], dayfirst: true}
  derive: seoul_bike
  date: Date
  target: RentedBikeCount
  kind: count
  drop: [Seasons]

vic_elec:
  files: [vic_elec/vic_elec.csv]
  derive: vic_elec
  date: Time
  target: Demand
  kind: regression
  drop: [Date]

walmart:
  files: [walmart/Walmart_Store_sales.csv]
  read: {parse_dates: [Date], dayfirst: true}
  date: Date
  log: Weekly_Sales
  target: log_sales
  kind: regression
  drop: [Month, Quarter, Holiday Type]
  factors: [Store]
