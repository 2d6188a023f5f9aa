// Package drills holds headroom to its promise. Behind the build tag "drills"
// they drive real servers over each cliff with the real binary watching, and
// record what it saw. The quick tests replay those recordings through today's model.
package drills
