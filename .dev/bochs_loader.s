# A boot sector. It copies the rest of the disk to memory, and starts Linux at its PVH entry, which
# needs neither page tables nor a boot loader's tables. bochs.py lays the disk out, and defines
# ADDRESS, PIECES, PIECE_BYTES and ENTRY. The image begins with the kernel's hvm_start_info.
        .intel_syntax noprefix
        .code16
ORIGIN = 0x7c00                         # where the BIOS puts this sector
BUFFER = 0x10000                        # the BIOS reads only to the first MiB

sector:
        xor ax, ax
        mov ds, ax
        mov es, ax
        mov bp, PIECES

next_piece:
        mov ah, 0x42                    # read from the first disk
        mov dl, 0x80
        mov si, offset read_request - sector + ORIGIN
        int 0x13
        mov ah, 0x87                    # copy to extended memory
        mov cx, PIECE_BYTES / 2
        mov si, offset copy_request - sector + ORIGIN
        int 0x15
        add dword ptr [first_sector - sector + ORIGIN], PIECE_BYTES / 512
        add word ptr [target - sector + ORIGIN + 3], PIECE_BYTES >> 8
        adc byte ptr [target - sector + ORIGIN + 7], 0
        dec bp
        jnz next_piece

        mov ax, 0x2401                  # open the A20 gate
        int 0x15
        cli
        lgdt [flat_segments - sector + ORIGIN]
        mov ax, 1                       # protected mode
        lmsw ax
        mov ax, 16
        mov ds, ax
        mov es, ax
        mov ss, ax
        mov ebx, ADDRESS
        data32 ljmp 8, ENTRY

.macro segment base, limit, access, flags
        .word \limit, \base & 0xffff
        .byte (\base >> 16) & 0xff, \access, \flags, \base >> 24
.endm

read_request:
        .word 16, PIECE_BYTES / 512, 0, BUFFER >> 4
first_sector:
        .quad 1

copy_request:
        .zero 16
        segment BUFFER, 0xffff, 0x93, 0
target:
        segment ADDRESS, 0xffff, 0x93, 0
        .zero 16

flat_segments:                          # The unused first entry holds the table's own address.
        .word 23
        .long flat_segments - sector + ORIGIN
        .word 0
        segment 0, 0xffff, 0x9b, 0xcf
        segment 0, 0xffff, 0x93, 0xcf

        .org 510
        .byte 0x55, 0xaa
