"""Study D: communities that are not exactly gLV."""
