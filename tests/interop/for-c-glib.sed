# Cuts everything.thrift and common.thrift down to what Apache's c_glib generator can compile.

# It gives an included type the includer's prefix in places, so both files need the same one.
# This one also keeps its names apart from recwire-gen's.
s/^namespace c_glib .*/namespace c_glib Apache/

# It declares a struct's name only after its members.
/Tree & twin/d

# It does not escape string constants.
s/^const string GREETING = .*/const string GREETING = "hello"/

# It makes a typedef of an included struct with a GType that does not exist.
s/: Position position/: common.Point position/
