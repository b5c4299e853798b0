# Builds the recorder alone, for any MPI 3 library. It needs nothing but that and libc.
#   make -C src/recorder MPICC=mpicc
MPICC = mpicc
CFLAGS = -O2 -g
OUTPUT = librmasim-record.so
OBJECTS = objects

source := $(dir $(lastword $(MAKEFILE_LIST)))..
names := $(addprefix recorder/,call collectives communicators datatypes files handles messages part requests sleeps \
	unsupported windows) $(addprefix command/,callers calls hints outstanding peer_set polls) \
	$(addprefix stack/,cfi known python walk) trace/format/entry
objects := $(names:%=$(OBJECTS)/%.o)

$(OUTPUT): $(objects)
	@mkdir -p $(@D)
	$(MPICC) -shared -o $@ $(objects) -ldl

$(OBJECTS)/%.o: $(source)/%.c
	@mkdir -p $(@D)
	$(MPICC) -std=gnu11 -D_GNU_SOURCE -I$(source) -fPIC -fvisibility=hidden -MMD -MP $(CFLAGS) -c -o $@ $<

clean:
	rm -rf $(OUTPUT) $(OBJECTS)

.PHONY: clean
-include $(objects:.o=.d)
