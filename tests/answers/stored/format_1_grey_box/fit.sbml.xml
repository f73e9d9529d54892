<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="glv" name="gLV model by grey_box, for subject replicate_1">
    <listOfCompartments>
      <compartment id="habitat" name="habitat" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="x1_species_1" name="species_1" compartment="habitat" initialConcentration="0.0197752629692917" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="x2_species_2" name="species_2" compartment="habitat" initialConcentration="0.0149572807506861" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="u1_pulse" name="pulse" value="0" constant="false"/>
      <parameter id="mu_1" name="growth of species_1" value="1.06552042907951" constant="true"/>
      <parameter id="M_1_1" name="species_1 on species_1" value="-0.979439545110224" constant="true"/>
      <parameter id="M_1_2" name="species_2 on species_1" value="-0.00312440461025762" constant="true"/>
      <parameter id="eps_1_1" name="pulse on species_1" value="0.468326860168734" constant="true"/>
      <parameter id="a_1" name="a of term 1" value="0.745802210811196" constant="true"/>
      <parameter id="K_1" name="K of term 1" value="0.150021053955115" constant="true"/>
      <parameter id="mu_2" name="growth of species_2" value="1.14366122271073" constant="true"/>
      <parameter id="M_2_1" name="species_1 on species_2" value="-0.0919955363795343" constant="true"/>
      <parameter id="M_2_2" name="species_2 on species_2" value="-1.16539432460375" constant="true"/>
      <parameter id="eps_2_1" name="pulse on species_2" value="-0.0705097510333714" constant="true"/>
    </listOfParameters>
    <listOfReactions>
      <reaction id="growth_1" name="net growth of species_1" reversible="true">
        <listOfProducts>
          <speciesReference species="x1_species_1" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="x2_species_2"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> habitat </ci>
              <ci> x1_species_1 </ci>
              <apply>
                <plus/>
                <ci> mu_1 </ci>
                <apply>
                  <times/>
                  <ci> M_1_1 </ci>
                  <ci> x1_species_1 </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> M_1_2 </ci>
                  <ci> x2_species_2 </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> eps_1_1 </ci>
                  <ci> u1_pulse </ci>
                </apply>
                <apply>
                  <divide/>
                  <apply>
                    <times/>
                    <ci> a_1 </ci>
                    <ci> x2_species_2 </ci>
                  </apply>
                  <apply>
                    <plus/>
                    <ci> K_1 </ci>
                    <ci> x2_species_2 </ci>
                  </apply>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="growth_2" name="net growth of species_2" reversible="true">
        <listOfProducts>
          <speciesReference species="x2_species_2" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <listOfModifiers>
          <modifierSpeciesReference species="x1_species_1"/>
        </listOfModifiers>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> habitat </ci>
              <ci> x2_species_2 </ci>
              <apply>
                <plus/>
                <ci> mu_2 </ci>
                <apply>
                  <times/>
                  <ci> M_2_1 </ci>
                  <ci> x1_species_1 </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> M_2_2 </ci>
                  <ci> x2_species_2 </ci>
                </apply>
                <apply>
                  <times/>
                  <ci> eps_2_1 </ci>
                  <ci> u1_pulse </ci>
                </apply>
              </apply>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
    <listOfEvents>
      <event id="change_1" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <cn> 5 </cn>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="u1_pulse">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn> 1 </cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
      <event id="change_2" useValuesFromTriggerTime="true">
        <trigger initialValue="false" persistent="true">
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <geq/>
              <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
              <cn> 7 </cn>
            </apply>
          </math>
        </trigger>
        <listOfEventAssignments>
          <eventAssignment variable="u1_pulse">
            <math xmlns="http://www.w3.org/1998/Math/MathML">
              <cn> 0 </cn>
            </math>
          </eventAssignment>
        </listOfEventAssignments>
      </event>
    </listOfEvents>
  </model>
</sbml>
