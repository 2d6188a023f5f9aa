package queries

import _ "embed"

// DoctorServer reads the server's version and what the current role is.
//
//go:embed doctor_server.sql
var DoctorServer string

// DoctorSwitches lists the settings that ought to be on and are off.
//
//go:embed doctor_switches.sql
var DoctorSwitches string

// DoctorAccess says whether the current role sees all of a table's rows.
//
//go:embed doctor_access.sql
var DoctorAccess string

// DoctorIndex counts the parts of a table that lack an index on site and time.
//
//go:embed doctor_index.sql
var DoctorIndex string

// DoctorRole says whether a role exists.
//
//go:embed doctor_role.sql
var DoctorRole string
