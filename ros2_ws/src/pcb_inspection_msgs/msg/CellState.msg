# What the cell is doing. Published on every change; the last one is kept for late subscribers.

string IDLE=idle
string MOVING=moving
string HOLDING=holding

builtin_interfaces/Time stamp
string state
string message            # why it holds
string board_id           # the board being moved or held
string[] alarms           # defects that repeat at one place, until cell/reset
uint32 waiting            # boards not yet in a bin, that one included
uint64 handled            # boards that reached a bin
uint64 last_sequence      # InspectionResult.sequence of the last of them
string last_bin           # and its bin
